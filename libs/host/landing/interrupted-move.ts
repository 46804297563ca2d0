import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Git } from '../git/git';
import { localTip, trunkRef } from '../git/trunk';
import type { LandingIntent } from './intent';

/** A git of the owner's that is at work holds these locks for far less than this. */
const SETTLE_MS = 1000;
const LONGEST_MOVE_MS = 600_000;

/** Undoes what a lander that was killed in mid-move left in the owner's repository. */
export async function clearInterruptedMove(
  intent: LandingIntent,
  checkout: string | undefined,
): Promise<void> {
  const beganAt = statSync(intent.movingMarker, { throwIfNoEntry: false })?.mtimeMs;
  if (beganAt === undefined) return;
  const git = new Git(checkout ?? intent.trunk.path);
  const names = [trunkRef(intent.trunk), ...(checkout ? ['index', 'HEAD', 'ORIG_HEAD'] : [])];
  const locks = await git.run([
    'rev-parse',
    '--path-format=absolute',
    ...names.flatMap((name) => ['--git-path', name]),
  ]);
  for (const lock of locks.split('\n').map((path) => `${path}.lock`)) await removeIfOurs(lock, beganAt);
  if (checkout && (await localTip(intent.trunk)) === intent.expected) await stageArrivedFiles(git, intent);
  rmSync(intent.movingMarker);
}

/** A merge that fails on the ref has already written its files, which the owner's next commit would take in. */
export async function withdrawFiles(checkout: string, commit: string, tip: string): Promise<void> {
  await new Git(checkout).ask(['read-tree', '-m', '-u', commit, tip]);
}

async function removeIfOurs(lock: string, beganAt: number): Promise<void> {
  const changedAt = () => statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
  const seen = changedAt();
  if (seen === undefined || seen < beganAt || seen > beganAt + LONGEST_MOVE_MS) return;
  await sleep(SETTLE_MS);
  if (changedAt() === seen) rmSync(lock, { force: true });
}

/** Files that the move already wrote would look like the owner's edits, and block it for good. */
async function stageArrivedFiles(git: Git, { expected, commit }: LandingIntent): Promise<void> {
  for (const path of await git.list(['diff-tree', '-r', '-z', '--name-only', expected, commit])) {
    const wanted = await git.ask(['rev-parse', '--quiet', '--verify', `${commit}:${path}`]);
    const present = existsSync(join(git.folder, path))
      ? await git.ask(['hash-object', '--', path])
      : undefined;
    if (wanted === present) await git.ask(['update-index', '--add', '--remove', '--', path]);
  }
}
