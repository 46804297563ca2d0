import { basename } from 'node:path';
import { openLocalContext } from '#operations/context';

/** The home that records what a command's own agents spend in a checkout, and the name that it goes under. */
export function payerOf(root: string) {
  const context = openLocalContext(process.env);
  return {
    context,
    project: context.registry.list().find(({ path }) => path === root)?.name ?? basename(root),
  };
}
