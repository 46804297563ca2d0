import { basename, join } from 'node:path';
import { readIfPresent } from '#stores/files/atomic';
import { hasLfs } from './lfs-filter';
import type { Worktree } from './worktree';

/**
 * A file that was committed before its LFS rule becomes a pointer whenever it is staged. Where its content is
 * still that of `base`, this puts that blob back in the index. `tracked` holds the index's paths.
 */
export async function keepWholeFiles(
  { git, path: top }: Worktree,
  base: string,
  tracked: readonly string[],
): Promise<void> {
  const hasRule = (path: string) =>
    basename(path) === '.gitattributes' && readIfPresent(join(top, path))?.includes('filter=lfs');
  if (!tracked.some(hasRule) || !hasLfs()) return;
  const large = new Set(await git.list(['ls-files', '-z', '--', ':(attr:filter=lfs)']));
  const changes = await git.run(['diff-index', '--cached', '-z', '--diff-filter=M', base, '--']);
  for (const [, mode, blob, path = ''] of changes.matchAll(/:\d+ (\d+) (\w+) \w+ M\0([^\0]+)\0/g)) {
    if (large.has(path) && blob === (await git.ask(['hash-object', '--no-filters', '--', path])))
      await git.run(['update-index', '--cacheinfo', `${mode},${blob},${path}`]);
  }
}
