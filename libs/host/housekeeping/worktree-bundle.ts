import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commitTree } from '../git/commits';
import { Git } from '../git/git';
import { Repository } from '../git/repository';
import { withStrayCommits } from '../git/snapshot';
import type { Worktree } from '../git/worktree';

export interface Glimpse {
  commit: string;
  /** Nested repositories and changed submodules, which no commit can hold. */
  unholdable: string[];
}

/** A commit of the worktree as it stands. No ref, index or file of the worktree changes. */
export async function glimpse(worktree: Worktree, scratch: string, message: string): Promise<Glimpse> {
  const { git } = worktree;
  const env = { GIT_INDEX_FILE: join(scratch, 'index') };
  const { head } = await worktree.peek(env.GIT_INDEX_FILE);
  const untracked = await worktree.untracked();
  const nested = untracked.filter((path) => path.endsWith('/')).map((path) => path.slice(0, -1));
  const leftovers = worktree.leftovers();
  // A link to a commit that only a nested repository has would break the checkout, and setup's files are not work.
  const omitted = [...nested, ...untracked.filter((path) => leftovers.isUntouched(path))];
  if (omitted.length > 0)
    await git.run(['update-index', '--force-remove', '-z', '--stdin'], {
      env,
      input: `${omitted.join('\0')}\0`,
    });
  const tree = await git.run(['write-tree'], { env });
  const unchanged = tree === (await git.run(['rev-parse', `${head}^{tree}`]));
  const commit = unchanged ? head : await commitTree(git, tree, [head], message);
  const unholdable = [
    ...nested.filter((path) => !leftovers.has(`${path}/`)),
    ...(await changedSubmodules(git)),
  ];
  const work = { commit, tree, base: head, changed: !unchanged, unholdable };
  return { commit: await withStrayCommits(worktree, work, message), unholdable };
}

async function changedSubmodules(git: Git): Promise<string[]> {
  const status = await git.list([
    '--no-optional-locks',
    'status',
    '--porcelain=v2',
    '-z',
    '--no-renames',
    '-uno',
  ]);
  return status.flatMap((entry) => /^1 \S\S S\S{3}(?: \S+){5} (.+)$/s.exec(entry)?.[1] ?? []);
}

/** A bundle needs a ref. That is made in a scratch repository which borrows the objects, so the project gains none. */
export async function bundleCommit(
  git: Git,
  scratch: string,
  { commit, base }: { commit: string; base: string },
): Promise<string> {
  const query = ['rev-parse', '--path-format=absolute', '--show-object-format', '--git-path', 'objects'];
  const [format, objects] = (await git.run(query)).split('\n');
  const borrower = join(scratch, 'borrower.git');
  await new Git(scratch).run([
    'init',
    '--quiet',
    '--bare',
    '--template=',
    `--object-format=${format}`,
    borrower,
  ]);
  mkdirSync(join(borrower, 'objects/info'), { recursive: true });
  writeFileSync(join(borrower, 'objects/info/alternates'), `${objects}\n`);
  const repository = new Repository(borrower, scratch);
  const path = join(scratch, 'work.bundle');
  await repository.setBranch('work', commit);
  await repository.writeBundle(path, 'work', base);
  return path;
}
