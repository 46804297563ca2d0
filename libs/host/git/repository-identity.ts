import { stat } from 'node:fs/promises';
import { sha256 } from '#domain/ids';
import type { Repository } from '#domain/memory/ownership';
import { Git } from './git';
import type { Checkout } from './working-tree';

/** Finding the first commit walks the whole history, so it is taken from `known` where that has the same git folder. */
export async function identifyRepository(
  { root, main }: Checkout,
  known: readonly Repository[],
): Promise<Repository> {
  const git = new Git(root);
  const [folder, origin] = await Promise.all([
    git.run(['rev-parse', '--path-format=absolute', '--git-common-dir']),
    git.ask(['config', '--get', 'remote.origin.url']),
  ]);
  const { ino, birthtimeNs } = await stat(folder, { bigint: true });
  // An inode alone is given to another folder as soon as this one is deleted.
  const git_folder = birthtimeNs > 0n ? `${ino}:${birthtimeNs}` : undefined;
  const first_commit =
    known.find((each) => git_folder !== undefined && each.git_folder === git_folder)?.first_commit ??
    (await git.ask(['rev-list', '--first-parent', '--max-parents=0', 'HEAD', '--']));
  return { path: main, git_folder, first_commit, origin: origin ? sha256(origin).slice(0, 16) : undefined };
}
