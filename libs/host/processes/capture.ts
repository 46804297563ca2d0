import { type ChildProcess, spawn } from 'node:child_process';
import type { Environment } from '#domain/processes/environment';

const MOST_OUTPUT_BYTES = 128 * 1024 * 1024;

export interface CaptureOptions {
  cwd?: string;
  env: Environment;
  input?: string;
  timeoutMs: number;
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

/** Runs a brief query such as a git command. Anything that does a user's work goes through a keeper instead. */
export function capture(
  [program = '', ...args]: readonly string[],
  options: CaptureOptions,
): Promise<Captured> {
  return new Promise((resolve, reject) => {
    // In a session of its own it has no terminal to prompt on, and misses the Ctrl+C meant for Foundry.
    const child = spawn(program, args, { cwd: options.cwd, env: options.env, detached: true });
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
