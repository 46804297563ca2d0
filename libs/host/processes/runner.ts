import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { randomHex } from '#domain/ids';
import { type Environment, MARKER_PREFIX } from '#domain/processes/environment';
import type { Ending, ProcessExit, ProcessLimits } from '#domain/processes/exit';
import { createFile, makeFolder, namesIn } from '#stores/files/atomic';
import { lockHolder, tryLockFile } from '#stores/files/lock';
import { builtFile } from '../programs';
import { AwakeClock } from './awake-clock';
import { signalProcess } from './capture';
import { Family, GRACE_MS, type Roster } from './family';
import { listProcesses } from './process-table';
import {
  KEPT_ENVIRONMENT,
  readSessionFile,
  type SessionFiles,
  type SessionSpec,
  sessionFiles,
} from './session-folder';

const FOLLOW_EVERY_MS = 100;
const MOST_KEEPER_STARTS = 5;
/** How far past the deadline a keeper may be before its follower steps in. */
const KEEPER_LEEWAY_MS = GRACE_MS + 5000;

export interface Launch extends ProcessLimits {
  argv: string[];
  cwd: string;
  env: Environment;
  stdin?: string;
  stdoutPath?: string;
  stopFile?: string;
}

/**
 * Runs a process under a keeper, at most once for each folder. Called again for the same folder, by any
 * worker, it follows the process or returns its exit. `onTick` may throw to stop following.
 */
export async function runSession(folder: string, launch: Launch, onTick: () => void): Promise<ProcessExit> {
  const files = sessionFiles(folder);
  const spec = prepare(files, launch);
  const clock = new AwakeClock();
  let keeper: Promise<unknown> | undefined;
  let keeperStarts = 0;
  for (;;) {
    const exit = readSessionFile<ProcessExit>(files.exit);
    if (exit) return exit;
    onTick();
    if (lockHolder(files.lock) !== undefined) {
      if (clock.elapsedMs() > spec.deadline_ms + KEEPER_LEEWAY_MS) await overrule(files, spec, 'deadline');
    } else if (existsSync(files.started)) {
      await closeAbandoned(files, spec);
    } else if (!keeper) {
      if (++keeperStarts > MOST_KEEPER_STARTS) throw new Error(`the keeper for ${folder} does not start`);
      keeper = startKeeper(folder, launch.env).then(() => {
        keeper = undefined;
      });
    }
    await Promise.race([sleep(FOLLOW_EVERY_MS), ...(keeper ? [keeper] : [])]);
  }
}

/** Ends whatever still runs in any session under `sessionsFolder`. */
export async function endSessions(sessionsFolder: string): Promise<void> {
  for (const name of namesIn(sessionsFolder)) {
    const files = sessionFiles(join(sessionsFolder, name));
    const spec = existsSync(files.exit) ? undefined : readSessionFile<SessionSpec>(files.spec);
    // A landing has no stop file, and is never cut short.
    if (spec?.stop_file !== undefined) await overrule(files, spec, 'stopped');
  }
}

function prepare(files: SessionFiles, launch: Launch): SessionSpec {
  const { argv, cwd, deadline_ms, idle_ms, stopFile, stdoutPath = files.stdout } = launch;
  const marker = MARKER_PREFIX + randomHex(24);
  const spec: SessionSpec = {
    version: 1,
    argv,
    cwd,
    deadline_ms,
    idle_ms,
    stdout: stdoutPath,
    marker,
    stop_file: stopFile,
  };
  if (!existsSync(files.spec)) {
    makeFolder(dirname(stdoutPath));
    createFile(files.stdin, launch.stdin ?? '');
    createFile(files.spec, JSON.stringify(spec));
  }
  return readSessionFile<SessionSpec>(files.spec) ?? spec;
}

function startKeeper(folder: string, env: Environment): Promise<unknown> {
  const keeper = spawn(process.execPath, [builtFile('keeper.js'), folder], {
    cwd: '/',
    detached: true,
    stdio: 'ignore',
    env: { [KEPT_ENVIRONMENT]: JSON.stringify(env) },
  });
  keeper.unref();
  return new Promise((resolve) => keeper.on('exit', resolve).on('error', resolve));
}

/** The keeper died without a record. Its process may still live, and must not beside a successor. */
async function closeAbandoned(files: SessionFiles, spec: SessionSpec): Promise<void> {
  const lock = tryLockFile(files.lock, 'a worker');
  try {
    if (lock && !existsSync(files.exit)) await endFamily(files, spec, 'lost');
  } finally {
    lock?.release();
  }
}

/** Does the keeper's job for it. */
async function overrule(files: SessionFiles, spec: SessionSpec, ending: Ending): Promise<void> {
  // Taking this file keeps a keeper that is still starting from launching.
  createFile(files.started, '');
  const holder = Number(lockHolder(files.lock));
  // The pid may be one from another machine, so it counts only if it is a keeper here.
  if (listProcesses().some((entry) => entry.pid === holder && entry.carries(KEPT_ENVIRONMENT))) {
    signalProcess(holder, 'SIGKILL');
  }
  await endFamily(files, spec, ending);
}

async function endFamily(files: SessionFiles, spec: SessionSpec, ending: Ending): Promise<void> {
  const family = new Family(spec.marker, readSessionFile<Roster>(files.roster));
  family.forgetTheDead();
  await family.end();
  createFile(files.exit, JSON.stringify({ ending, duration_ms: 0 } satisfies ProcessExit));
}
