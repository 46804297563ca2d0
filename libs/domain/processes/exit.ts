import type { SandboxAccess } from '../sandbox/access';
import { formatDuration } from '../time';

/**
 * How a supervised process came to its end. `lost` means that its keeper died first, so nobody saw.
 * `dismissed` means that it had given its answer and would not leave.
 */
export type Ending =
  'exited' | 'deadline' | 'idle' | 'output_limit' | 'stopped' | 'dismissed' | 'lost' | 'unlaunchable';

export interface ProcessExit {
  ending: Ending;
  exit_code?: number;
  signal?: string;
  error?: string;
  duration_ms: number;
  /** The machine slept while it ran or, if it was ended as idle, after its last output. */
  slept?: boolean;
  /** It exited while something that it had started still ran. */
  left_behind?: boolean;
  /** Something that it started could not be signalled, and may still run. */
  survivors?: boolean;
  /** The limit that it was ended at. */
  output_limit_mib?: number;
  /** What its sandbox kept from it. */
  refused?: SandboxAccess;
}

export interface ProcessLimits {
  deadline_ms: number;
  idle_ms?: number;
  /** Between SIGTERM and SIGKILL, if not the usual. */
  grace_ms?: number;
}

export const MIB = 2 ** 20;
const LEAST_OUTPUT_LIMIT_MIB = 16;

/** One process that prints without end must leave room on the disk for the others. */
export const outputLimitMib = (statedMib: number, freeBytes: number) =>
  Math.min(statedMib, Math.max(LEAST_OUTPUT_LIMIT_MIB, Math.floor(freeBytes / 2 / MIB)));

export const succeeded = (exit: ProcessExit) => exit.ending === 'exited' && exit.exit_code === 0;

/** Its own timers may have fired, or its connections broken, so the failure may say nothing about the work. */
export const failedAcrossSleep = (exit: ProcessExit) =>
  exit.slept === true && exit.ending === 'exited' && !succeeded(exit);

/** Completes a sentence that begins with the process's name. */
export function describeExit(exit: ProcessExit, limits: ProcessLimits): string {
  switch (exit.ending) {
    case 'exited':
      return exit.signal ? `was killed by ${exit.signal}` : `exited with code ${exit.exit_code}`;
    case 'deadline':
      return `was ended at its deadline of ${formatDuration(limits.deadline_ms)}`;
    case 'idle':
      return `was ended at its idle limit, after ${formatDuration(limits.idle_ms ?? 0)} without output`;
    case 'output_limit':
      return `was ended at its limit of ${exit.output_limit_mib} MiB of output`;
    case 'stopped':
      return 'was stopped';
    case 'dismissed':
      return 'answered but did not exit';
    case 'lost':
      return 'was interrupted';
    case 'unlaunchable':
      return `could not be started (${exit.error})`;
  }
}
