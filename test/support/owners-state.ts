import { join } from 'node:path';
import type { TestRepository } from './repository';
import { filesIn } from './scratch';

/** All that is the owner's in their checkout, as git and the files show it. */
export function ownersState(repository: TestRepository) {
  const files = Object.entries(filesIn(repository.path)).filter(([path]) => !path.startsWith('.git/'));
  return {
    refs: repository.git('for-each-ref', '--format=%(refname) %(objectname)').split('\n'),
    head: repository.git('symbolic-ref', 'HEAD'),
    stashes: repository.git('stash', 'list', '--format=%H %gs'),
    config: repository.read('.git/config'),
    hooks: filesIn(join(repository.path, '.git/hooks')),
    info: filesIn(join(repository.path, '.git/info')),
    worktrees: repository.worktreeCount,
    index: repository.git('ls-files', '--stage', '-v').split('\n'),
    files: Object.fromEntries(files),
  };
}
