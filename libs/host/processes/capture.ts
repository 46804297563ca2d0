import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams as PipedProcess,
  spawn,
} from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { isNetworkFailure } from '#domain/processes/awake-time';
import type { Environment } from '#domain/processes/environment';
import { AwakeClock, afterAwake, recentWake } from '#stores/awake-clock';
import type { Fence } from './fence';

const MOST_OUTPUT_BYTES = 128 * 1024 * 1024;
const NETWORK_RETRY_MS = 2000;

export interface CaptureOptions {
  cwd?: string;
  env: Environment;
  input?: string | Buffer;
  timeoutMs: number;
  /** The command counts as inside it until it ends, even if this process dies first. */
  fence?: Fence;
}

export interface Captured {
  /** Null when a signal ended it. */
  code: number | null;
  timedOut: boolean;
  /** The machine slept while it ran. */
  slept?: boolean;
  stdout: Buffer;
  stderr: string;
}

const running = new Set<ChildProcess>();
// Their timeouts end with this process, so they must too.
process.on('exit', () => {
  for (const { pid } of running) if (pid !== undefined) signalProcess(-pid, 'SIGTERM');
});

/** The shell holds the fence's lock, so that a daemon which the command leaves behind does not. */
const HOLDING_LOCK = ['/bin/sh', '-c', '"$@" 3>&-; exit $?', 'foundry'];

/**
 * Runs a brief query such as a git command. Anything that does a user's work goes through a keeper instead.
 * One that finds no network just after a wake is run again, while the network may be on its way back.
 */
export async function capture(argv: readonly string[], options: CaptureOptions): Promise<Captured> {
  for (;;) {
    const result = await captureOnce(argv, options);
    // A connection that died during sleep may never say so.
    if (result.timedOut && result.slept) continue;
    if (result.code === 0 || !isNetworkFailure(result.stderr) || recentWake() === undefined) return result;
    await sleep(NETWORK_RETRY_MS);
  }
}

async function captureOnce(argv: readonly string[], options: CaptureOptions): Promise<Captured> {
  const { cwd, fence } = options;
  const lock = await fence?.enter();
  const [program = '', ...args] = lock ? [...HOLDING_LOCK, ...argv] : argv;
  const env = fence ? { ...options.env, [fence.marker]: '1' } : options.env;
  const stdio = ['pipe' as const, 'pipe' as const, 'pipe' as const, ...(lock ? [lock.fd] : [])];
  try {
    // In a session of its own it has no terminal to prompt on, and misses the Ctrl+C meant for Foundry.
    return outputOf(spawn(program, args, { cwd, env, stdio, detached: true }) as PipedProcess, options);
  } finally {
    lock?.release();
  }
}

function outputOf(child: PipedProcess, options: CaptureOptions): Promise<Captured> {
  return new Promise((resolve, reject) => {
    running.add(child);
    const stdout: Buffer[] = [];
    let stdoutBytes = 0;
    let stderr = '';
    let timedOut = false;
    const end = () => {
      if (child.pid !== undefined) signalProcess(-child.pid, 'SIGKILL');
      child.stdout.destroy();
      child.stderr.destroy();
    };
    const clock = new AwakeClock();
    const timeOut = () => {
      timedOut = true;
      end();
    };
    const cancelTimeout = afterAwake(options.timeoutMs, timeOut, clock);
    child.stdout.on('data', (chunk: Buffer) => {
      stdout.push(chunk);
      stdoutBytes += chunk.length;
      if (stdoutBytes > MOST_OUTPUT_BYTES) end();
    });
    child.stderr.on('data', (chunk: Buffer) => {
      stderr = (stderr + chunk).slice(-16_384);
    });
    // It may exit without reading its input, which its exit code then explains.
    child.stdin.on('error', () => {});
    child.stdin.end(options.input);
    child.on('error', (error) => {
      cancelTimeout();
      running.delete(child);
      reject(error);
    });
    child.on('close', (code) => {
      cancelTimeout();
      running.delete(child);
      resolve({
        code,
        timedOut,
        slept: clock.sleptAtMs !== undefined,
        stdout: Buffer.concat(stdout),
        stderr,
      });
    });
  });
}

/** False if the process is gone already, or is not ours to signal. */
export function signalProcess(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
