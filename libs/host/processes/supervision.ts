import type { Environment } from '#domain/processes/environment';
import { failedAcrossSleep, type ProcessExit } from '#domain/processes/exit';
import { recentWake, WOKE_AT_VARIABLE } from '#stores/awake-clock';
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
  /** Runs `action` unless its result under this name is already recorded. */
  step<T>(name: string, action: () => Promise<T>): Promise<T>;
}

/** Runs a command that is safe to repeat, again if its keeper was lost or it failed across a sleep. `reset` comes before each repeat. */
export async function runRepeatable(
  supervision: Supervision,
  name: string,
  launch: Launch,
  reset: () => Promise<void> = async () => {},
): Promise<{ exit: ProcessExit; files: SessionFiles }> {
  const { stopFile, callerLock, traceParent } = supervision;
  let interruptions = 0;
  let sleeps = 0;
  for (let attempt = 1; ; attempt++) {
    const folder = supervision.sessionFolder(`${name}-${attempt}`);
    const env = { ...launch.env, TRACEPARENT: traceParent, [WOKE_AT_VARIABLE]: recentWake()?.toString() };
    const exit = await runSession(folder, { stopFile, callerLock, ...launch, env }, () =>
      supervision.checkpoint(),
    );
    if (exit.ending === 'stopped') throw new Stopped();
    const again =
      exit.ending === 'lost'
        ? ++interruptions <= MOST_INTERRUPTIONS
        : failedAcrossSleep(exit) && ++sleeps <= MOST_REPEATS_FOR_SLEEP;
    if (!again) return { exit, files: sessionFiles(folder) };
    await supervision.step(`${name}-${attempt}-reset`, reset);
  }
}
