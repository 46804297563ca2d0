import type { KnownEvent } from '#domain/events/catalogue';
import { outputTail, TAIL_BYTES_PER_STREAM } from '#domain/gates/output';
import type { Environment } from '#domain/processes/environment';
import { failedAcrossSleep, type ProcessExit } from '#domain/processes/exit';
import { recentWake, WOKE_AT_VARIABLE } from '#stores/awake-clock';
import { readTail } from '#stores/files/lines';
import type { Place, PlacedLaunch } from './place';
import { type Launch, runSession } from './runner';
import { type SessionFiles, sessionFiles } from './session-folder';

export const MOST_INTERRUPTIONS = 5;
const MOST_REPEATS_FOR_SLEEP = 3;

/** The owner asked for the work to end. */
export class Stopped extends Error {}

/** What a piece of work needs from its caller, to be carried on by another after a crash. */
export interface Supervision {
  /** The environment that allow-lists are applied to. */
  readonly env: Environment;
  readonly traceParent?: string;
  readonly stopFile?: string;
  /** For work that nobody takes over: a lock that the caller holds, and without which its processes are ended. */
  readonly callerLock?: string;
  /** The same name must give the same folder to whoever takes the work over. */
  sessionFolder(name: string): string;
  /** Throws if the caller should let go of the work. */
  checkpoint(): void;
  /** Takes secrets out of what a process printed. */
  redact(text: string): string;
  /** Runs `action` unless its result under this name is already recorded. Where there is a log, `events` go to it. */
  once<T>(name: string, action: () => Promise<T>, events?: (value: T) => KnownEvent[]): Promise<T>;
}

interface FinishedSession {
  exit: ProcessExit;
  files: SessionFiles;
}

/** Runs a command that is safe to repeat, again if its keeper was lost or it failed across a sleep. */
export function runRepeatable(
  supervision: Supervision,
  name: string,
  launch: Launch,
): Promise<FinishedSession> {
  return repeat(supervision, name, launch, runSession);
}

/** The same, for a repository's own code. `reset` comes before each repeat. */
export function runIn(
  place: Place,
  supervision: Supervision,
  name: string,
  launch: PlacedLaunch,
  reset?: () => Promise<void>,
): Promise<FinishedSession> {
  return repeat(supervision, name, launch, (...session) => place.run(...session), reset);
}

async function repeat<L extends PlacedLaunch>(
  supervision: Supervision,
  name: string,
  launch: L,
  run: (folder: string, launch: L, onTick: () => void) => Promise<ProcessExit>,
  reset: () => Promise<void> = async () => {},
): Promise<FinishedSession> {
  const { stopFile, callerLock, traceParent } = supervision;
  let interruptions = 0;
  let sleeps = 0;
  for (let attempt = 1; ; attempt++) {
    const folder = supervision.sessionFolder(`${name}-${attempt}`);
    const env = { ...launch.env, TRACEPARENT: traceParent, [WOKE_AT_VARIABLE]: recentWake()?.toString() };
    const exit = await run(folder, { stopFile, callerLock, ...launch, env }, () => supervision.checkpoint());
    if (exit.ending === 'stopped') throw new Stopped();
    const again =
      exit.ending === 'lost'
        ? ++interruptions <= MOST_INTERRUPTIONS
        : failedAcrossSleep(exit) && ++sleeps <= MOST_REPEATS_FOR_SLEEP;
    if (!again) return { exit, files: sessionFiles(folder) };
    await supervision.once(`${name}-${attempt}-reset`, reset);
  }
}

/** The end of what a session printed, without secrets. */
export function tailOf(supervision: Supervision, { stdout, stderr }: SessionFiles): string {
  const tail = (path: string) => supervision.redact(readTail(path, TAIL_BYTES_PER_STREAM));
  return outputTail(tail(stdout), tail(stderr));
}
