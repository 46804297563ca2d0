import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { tryParseJson } from '#domain/json';
import { gitEnvironment } from '#domain/processes/environment';
import { describeExit, succeeded } from '#domain/processes/exit';
import { readTail } from '#stores/files/lines';
import { Git } from '../git/git';
import { Repository } from '../git/repository';
import { fetchTip, onTrunk } from '../git/trunk';
import { type Attendant, attended } from '../processes/attended';
import { runRepeatable, type Supervision } from '../processes/supervision';
import { builtProgram } from '../programs';
import { findTrunkHolder } from './checkout';
import type { LandingIntent, MoveOutcome } from './intent';
import { withdrawFiles } from './interrupted-move';

const LANDING_DEADLINE_MS = 540_000;

type Move = Omit<LandingIntent, 'lockPath' | 'movingMarker'> & { deadlineMs?: number };

export async function hasArrived({ trunk, commit, filesInPlace }: Move): Promise<boolean> {
  if (filesInPlace) return new Git(trunk.path).isAncestor(commit, 'HEAD');
  if (!trunk.remote_only) return (await onTrunk(trunk, [commit])).length > 0;
  // The local branch of that name may be the task's own, which proves nothing.
  const tip = await fetchTip(trunk).catch(() => undefined);
  return tip !== undefined && new Git(trunk.path).isAncestor(commit, tip);
}

/** The only way to move a trunk. It runs in a process that outlives this one, and that no stop request cuts short. */
export async function landCommit(
  supervision: Supervision,
  name: string,
  repository: Repository,
  move: Move,
): Promise<MoveOutcome> {
  const intent: LandingIntent = {
    ...move,
    lockPath: await repository.landingLockPath(),
    movingMarker: join(supervision.sessionFolder(`${name}-1`), 'moving'),
  };
  const launch = {
    argv: builtProgram('lander'),
    cwd: '/',
    env: gitEnvironment(supervision.env),
    stdin: JSON.stringify(intent),
    deadline_ms: Math.min(LANDING_DEADLINE_MS, move.deadlineMs ?? LANDING_DEADLINE_MS),
    stopFile: undefined,
    callerLock: undefined,
  };
  const { exit, files } = await runRepeatable(supervision, name, launch);
  const reported = succeeded(exit)
    ? (tryParseJson(readTail(files.stdout, 65_536)) as MoveOutcome | undefined)
    : undefined;
  if (reported?.outcome === 'landed') return reported;
  // Whatever the lander said or failed to say, ancestry is the proof.
  if (await hasArrived(move)) return { outcome: 'landed' };
  const holder = existsSync(intent.movingMarker)
    ? await findTrunkHolder(repository.git, move.trunk)
    : undefined;
  if (holder) await withdrawFiles(holder.path, move.commit, move.expected);
  const blocked = exit.ending === 'deadline' ? 'git_hook_timed_out' : 'git_failed';
  return reported ?? { outcome: 'blocked', blocked, detail: `the landing ${describeExit(exit, launch)}` };
}

/** For a command that has put a commit's changes into the files of the checkout at `path`. Says why, if it did not land. */
export async function landInPlace(
  attendant: Attendant,
  path: string,
  range: Pick<Move, 'commit' | 'expected'>,
): Promise<string | undefined> {
  const move = { ...range, trunk: { path, branch: 'HEAD', push: false }, filesInPlace: true as const };
  const repository = new Repository(path, attendant.home.locks);
  return whyNotLanded(
    await attended(attendant, undefined, (each) => landCommit(each, 'land', repository, move)),
  );
}

export const whyNotLanded = (moved: MoveOutcome) =>
  moved.outcome === 'landed'
    ? undefined
    : moved.outcome === 'blocked'
      ? moved.detail
      : 'the branch has moved meanwhile';
