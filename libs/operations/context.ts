import type { Environment } from '#domain/processes/environment';
import { resolveHome } from '#stores/home';
import type { Logger } from '#stores/logger';
import { openStores, type Stores } from '#stores/stores';

/** What every use case works with, whichever transport calls it. */
export interface Context extends Stores {
  env: Environment;
  logger: Logger;
  /** It runs inside the CLI, with no daemon behind it. */
  offline?: true;
}

/** The home's files without a daemon or Redis, for a command that works on this machine. */
export function openLocalContext(env: Environment): Context {
  const warn = (_fields: object, message: string) => void process.stderr.write(`${message}\n`);
  const logger = { info: () => {}, warn, error: warn };
  return { ...openStores(resolveHome(env), logger), env, logger, offline: true };
}
