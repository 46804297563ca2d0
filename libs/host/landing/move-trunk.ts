import { rmSync, writeFileSync } from 'node:fs';
import { protectionHint } from '#domain/deliveries/delivery';
import { plural } from '#domain/text';
import { lockFile } from '#stores/files/lock';
import { Git, gitComplaint } from '../git/git';
import {
  branchRef,
  fetchTip,
  localTip,
  mayPush,
  REMOTE,
  remoteTip,
  trackingRef,
  trunkRef,
} from '../git/trunk';
import { findTrunkHolder } from './checkout';
import type { LandingIntent, MoveOutcome } from './intent';
import { clearInterruptedMove, withdrawFiles } from './interrupted-move';

/** Landings queue behind each other's hooks, so this is far longer than a store lock's wait. */
const LOCK_WAIT_MS = 120_000;

const notReady = (detail: string): MoveOutcome => ({
  outcome: 'blocked',
  blocked: 'checkout_not_ready',
  detail,
});

/** Never forces anything. Where the project pushes, the remote accepts before the local trunk moves. */
export async function moveTrunk(intent: LandingIntent): Promise<MoveOutcome> {
  const { trunk } = intent;
  if (trunk.remote_only) return (await push(intent)) ?? { outcome: 'landed' };
  const pushedNote = trunk.push ? await describePush(intent) : undefined;
  const refused = trunk.push ? await push(intent) : undefined;
  if (refused) return refused;
  const lock = await lockFile(intent.lockPath, { waitMs: LOCK_WAIT_MS });
  try {
    const local = await (intent.filesInPlace ? moveHead : moveLocalTrunk)(intent);
    if (!trunk.push) return local;
    if (local.outcome === 'landed') return { outcome: 'landed', note: pushedNote };
    const why = local.outcome === 'blocked' ? local.detail : `it has commits that ${REMOTE} lacks`;
    return {
      outcome: 'landed',
      note: `pushed to ${REMOTE}, but your local ${trunk.branch} could not follow: ${why}`,
    };
  } finally {
    lock.release();
  }
}

/** The owner should hear of it when commits of their own go out with the work. */
async function describePush({ trunk, expected }: LandingIntent): Promise<string> {
  const range = `refs/remotes/${REMOTE}/${trunk.branch}..${expected}`;
  const unpushed = Number((await new Git(trunk.path).ask(['rev-list', '--count', range, '--'])) ?? 0);
  return `pushed to ${REMOTE}${unpushed > 0 ? ` with ${plural(unpushed, 'earlier local commit')}` : ''}`;
}

/** Its caller has run the pre-push hook already, in the workspace, where the hook sees the tree that lands. */
async function push({
  trunk,
  commit,
  expected,
  newBranch,
  withoutHooks,
}: LandingIntent): Promise<MoveOutcome | undefined> {
  const git = new Git(trunk.path);
  const seen = newBranch ? undefined : await remoteTip(trunk);
  if (seen !== undefined && seen !== expected) {
    if (await git.isAncestor(commit, seen)) return undefined;
    if (trunk.remote_only || !(await mayPush(trunk, expected, seen))) return { outcome: 'trunk_moved' };
  }
  // The commit follows `seen`, so this forces nothing. It keeps the push from undoing a force push made just now.
  const lease = newBranch ? [] : [`--force-with-lease=${branchRef(trunk)}:${seen ?? ''}`];
  const options = ['--quiet', '--no-verify', '--no-follow-tags', '--no-force-if-includes', ...lease];
  const result = await git.attempt(['push', ...options, REMOTE, `${commit}:${branchRef(trunk)}`], {
    hooks: !withoutHooks,
  });
  if (result.code === 0) {
    // `mayPush` relies on this ref's reflog, and git does not move the ref in a bare or single-branch clone.
    if (seen !== undefined && !trunk.remote_only)
      await git.ask(['update-ref', trackingRef(trunk), commit, seen]);
    return undefined;
  }
  // An earlier try may have got through, or the connection may have dropped after the remote accepted.
  const remote = await fetchTip(trunk).catch(() => undefined);
  if (remote !== undefined && (await git.isAncestor(commit, remote))) return undefined;
  if (remote !== undefined && remote !== seen) return { outcome: 'trunk_moved' };
  return {
    outcome: 'blocked',
    blocked: 'git_failed',
    detail: `${REMOTE} refused the push: ${gitComplaint(result)}${trunk.remote_only ? '' : protectionHint(result.stderr)}`,
  };
}

/** Nothing that the owner has staged is replaced. */
async function moveHead({ trunk, commit, expected }: LandingIntent): Promise<MoveOutcome> {
  const git = new Git(trunk.path);
  if ((await git.commitOf('HEAD')) !== expected) return { outcome: 'trunk_moved' };
  const staged = await git.attempt(['read-tree', '-m', '-i', expected, commit]);
  if (staged.code !== 0) return notReady(gitComplaint(staged));
  await git.run(['update-ref', '-m', 'foundry: land', 'HEAD', commit, expected]);
  return { outcome: 'landed' };
}

async function moveLocalTrunk(intent: LandingIntent): Promise<MoveOutcome> {
  const { trunk, commit, expected, movingMarker } = intent;
  const git = new Git(trunk.path);
  const holder = await findTrunkHolder(git, trunk);
  await clearInterruptedMove(intent, holder?.path);
  const tip = await localTip(trunk);
  if (tip !== expected && (await git.isAncestor(commit, tip))) return { outcome: 'landed' };
  // After a push the local trunk may lag, and catching up is a fast-forward too.
  if (trunk.push ? !(await git.isAncestor(tip, commit)) : tip !== expected) return { outcome: 'trunk_moved' };
  if (holder?.busyWith) return notReady(`a ${holder.busyWith} is in progress in ${holder.path}`);

  writeFileSync(movingMarker, '');
  const fastForward = [
    'merge',
    '--quiet',
    '--ff-only',
    '--no-autostash',
    '--no-overwrite-ignore',
    '--no-squash',
    '--no-verify-signatures',
    commit,
  ];
  const result = holder
    ? await new Git(holder.path).attempt(fastForward, { hooks: !intent.withoutHooks })
    : await git.attempt(['update-ref', '-m', 'foundry: land', trunkRef(trunk), commit, tip], {
        hooks: !intent.withoutHooks,
      });
  if (result.code !== null) rmSync(movingMarker);

  const after = await localTip(trunk);
  if (after === commit || (await git.isAncestor(commit, after))) return { outcome: 'landed' };
  if (after !== tip) return { outcome: 'trunk_moved' };
  const detail = gitComplaint(result) || `${trunk.branch} did not move`;
  const ownersFiles = /overwritten|would lose|not uptodate|unmerged|index\.lock/i.test(detail);
  if (holder && !ownersFiles) await withdrawFiles(holder.path, commit, tip);
  return ownersFiles
    ? notReady(`in ${holder?.path}: ${detail}`)
    : { outcome: 'blocked', blocked: 'git_failed', detail };
}
