import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams as PipedProcess,
  spawn,
} from 'node:child_process';
import type { Environment } from '#domain/processes/environment';
import type { Fence } from './fence';

const MOST_OUTPUT_BYTES = 128 * 1024 * 1024;

export interface CaptureOptions {
  cwd?: string;
  env: Environment;
  input?: string;
  timeoutMs: number;
  /** The command counts as inside it until it ends, even if this process dies first. */
  fence?: Fence;
}

export interface Captured {
  /** Null when a signal ended it. */
  code: number | null;
  timedOut: boolean;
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

/** Runs a brief query such as a git command. Anything that does a user's work goes through a keeper instead. */
export async function capture(argv: readonly string[], options: CaptureOptions): Promise<Captured> {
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
    const timer = setTimeout(() => {
      timedOut = true;
      end();
    }, options.timeoutMs);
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
      clearTimeout(timer);
      running.delete(child);
      reject(error);
    });
    child.on('close', (code) => {
      clearTimeout(timer);
      running.delete(child);
      resolve({ code, timedOut, stdout: Buffer.concat(stdout), stderr });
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
