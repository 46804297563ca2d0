import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { Environment } from '#domain/processes/environment';
import { checkoutAt } from '#host/git/working-tree';

/** The top of the checkout at a path or under a registered name. A plain path opens no store, which keeps `work context` quick. */
export async function locateProject(env: Environment, given: string): Promise<string> {
  const isPath = isAbsolute(given) || /^\.\.?(\/|$)/.test(given);
  if (isPath && statSync(given, { throwIfNoEntry: false })?.isDirectory())
    return (await checkoutAt(given)).root;
  const { openLocalContext } = await import('../context');
  const { bindProject } = await import('../memory/client');
  return (await bindProject(openLocalContext(env).registry.list(), given)).root;
}
