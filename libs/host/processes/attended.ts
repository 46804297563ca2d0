import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { randomHex } from '#domain/ids';
import { awakeLimit } from '#stores/awake-clock';
import { namesIn } from '#stores/files/atomic';
import { lockFile, lockHolder, withLock } from '#stores/files/lock';
import type { Home } from '#stores/home';
import { DRAIN_WAIT_MS } from './output-pipes';
import { GRACE_MS } from './process-tree';
import { endSessions } from './runner';
import { sessionFiles } from './session-folder';
import { Stopped, type Supervision } from './supervision';

const KEEPER_STOP_MS = GRACE_MS + DRAIN_WAIT_MS;

export interface Attendant extends Pick<Supervision, 'env' | 'redact'> {
  home: Home;
}

const callerFiles = (folder: string) => ({
  lock: join(folder, 'caller.lock'),
  stop: join(folder, 'stop'),
  sessions: join(folder, 'sessions'),
});

/**
 * Supervises work that has no journal, so that nobody could take it over. Its processes end when `work` does,
 * when `signal` aborts, or when this process dies, and their session folders are removed.
 */
export async function attended<T>(
  { home, env, redact }: Attendant,
  signal: AbortSignal | undefined,
  work: (supervision: Supervision) => Promise<T>,
): Promise<T> {
  // Under `locks`, since nothing here is a record for a backup to hold.
  const callers = join(home.locks, 'attended');
  const folder = join(callers, randomHex(16));
  const files = callerFiles(folder);
  // A folder exists a moment before its lock is held, and must not be taken for a dead caller's.
  const { deserted, lock } = await withLock(`${callers}.lock`, async () => ({
    deserted: namesIn(callers)
      .map((name) => join(callers, name))
      .filter((other) => lockHolder(callerFiles(other).lock) === undefined),
    lock: await lockFile(files.lock),
  }));
  try {
    await Promise.all(deserted.map(clearAway));
    return await work({
      env,
      redact,
      stopFile: files.stop,
      callerLock: files.lock,
      sessionFolder: (name) => join(files.sessions, name),
      checkpoint() {
        if (signal?.aborted) throw new Stopped('the work was cancelled');
      },
      once: (_name, action) => action(),
    });
  } finally {
    await clearAway(folder);
    lock.release();
  }
}

/** Never fails: a keeper stops by itself once the caller's lock is free, and the next caller removes the rest. */
async function clearAway(folder: string): Promise<void> {
  const { stop, sessions } = callerFiles(folder);
  const kept = () =>
    namesIn(sessions).some((name) => lockHolder(sessionFiles(join(sessions, name)).lock) !== undefined);
  try {
    await writeFile(stop, '');
    // A keeper knows its process's descendants best, so it gets the first chance to end them.
    for (const waitedEnough = awakeLimit(KEEPER_STOP_MS); kept() && !waitedEnough(); ) await sleep(10);
    const waitedEnough = awakeLimit(KEEPER_STOP_MS);
    await endSessions(sessions, () => {
      if (waitedEnough()) throw new Stopped();
    });
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  } catch {}
}
