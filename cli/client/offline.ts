import { fileHandlers } from '#api/file-handlers';
import { unaryCalls } from '#api/unary-calls';
import type { Environment } from '#domain/processes/environment';
import { openLocalContext } from '#operations/context';
import type { Daemon } from './daemon';

/** Stands in for the daemon by calling the API's own handlers here. */
export function openOffline(env: Environment): Daemon {
  const client: unknown = Object.fromEntries(unaryCalls(fileHandlers(openLocalContext(env))));
  return {
    foundry: client as Daemon['foundry'],
    extensions: client as Daemon['extensions'],
    close: () => {},
  };
}
