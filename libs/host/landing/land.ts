import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { tryParseJson } from '#domain/json';
import { gitEnvironment } from '#domain/processes/environment';
import { describeExit, succeeded } from '#domain/processes/exit';
import { readTail } from '#stores/files/lines';
import { Git } from '../git/git';
import type { Repository } from '../git/repository';
import { fetchTip, onTrunk } from '../git/trunk';
import { runRepeatable, type Supervision } from '../processes/supervision';
import { builtProgram } from '../programs';
import { findTrunkHolder } from './checkout';
import type { LandingIntent, MoveOutcome } from './intent';
import { withdrawFiles } from './interrupted-move';

const LANDING_DEADLINE_MS = 540_000;

type Move = Pick<LandingIntent, 'trunk' | 'commit' | 'expected' | 'newBranch'> & { deadlineMs: number };

async function hasArrived({ trunk, commit }: Move): Promise<boolean> {
  if (!trunk.remote_only) return (await onTrunk(trunk, [commit])).length > 0;
  // The local branch of that name may be the task's own, which proves nothing.
  const tip = await fetchTip(trunk).catch(() => undefined);
  return tip !== undefined && new Git(trunk.path).isAncestor(commit, tip);
}

/** Moves trunk to a commit, in a process that outlives this one and that no stop request cuts short. */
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
    deadline_ms: Math.min(LANDING_DEADLINE_MS, move.deadlineMs),
    stopFile: undefined,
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
