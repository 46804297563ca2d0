import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Git } from './git';

/** git has no command that says which of these is under way. Each keeps its progress in the git folder. */
const PROGRESS_FILES = [
  ['am', 'rebase-apply/applying'],
  ['rebase', 'rebase-apply'],
  ['rebase', 'rebase-merge'],
  ['merge', 'MERGE_HEAD'],
  ['bisect', 'BISECT_START'],
] as const;

/** The operation, such as a rebase, that somebody has begun in a checkout and not finished. */
export async function unfinishedOperation(git: Git, gitFolder: string): Promise<string | undefined> {
  const byFile = PROGRESS_FILES.find(([, file]) => existsSync(join(gitFolder, file)));
  if (byFile) return byFile[0];
  const [picked, reverted] = await git.objectsOf(['CHERRY_PICK_HEAD', 'REVERT_HEAD']);
  if (reverted) return 'revert';
  // Between two commits of a series, only the list of the remaining ones is left.
  return picked || existsSync(join(gitFolder, 'sequencer')) ? 'cherry-pick' : undefined;
}
