import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '#domain/ids';
import { namesIn, readIfPresent } from '#stores/files/atomic';

const NOTE = 'foundry-staged';
/** What an unfinished merge, revert or cherry-pick leaves in a git folder, and a checkout clears. */
const UNFINISHED = /^(MERGE_|SQUASH_|REVERT_|CHERRY_|sequencer)/;

const stateOf = (gitFolder: string, commit: string) =>
  `${commit} ${sha256(readIfPresent(join(gitFolder, 'index')) ?? '')}`;

/** Notes that the index holds exactly `commit`. It is not synced, since its loss only costs a checkout. */
export function noteStaged(gitFolder: string, commit: string): void {
  writeFileSync(join(gitFolder, NOTE), stateOf(gitFolder, commit));
}

/** Whether the index is, byte for byte, the one that was noted for `commit`. */
export function isStillStaged(gitFolder: string, commit: string): boolean {
  return (
    readIfPresent(join(gitFolder, NOTE))?.toString() === stateOf(gitFolder, commit) &&
    !namesIn(gitFolder).some((name) => UNFINISHED.test(name))
  );
}
