import { spawn, spawnSync } from 'node:child_process';
import { closeSync, constants, mkdtempSync, openSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { waitAtMost } from '#stores/awake-clock';

export const DRAIN_WAIT_MS = 5000;

export interface Outputs {
  fds: number[];
  /** Whether some output could not be saved, as on a full disk. */
  failed(): boolean;
  /** Saves no more of it. */
  cutOff(): void;
  drained(): Promise<void>;
}

/**
 * Descriptors whose output is appended to these files. They are pipes, because a script's
 * `> /dev/stderr` would truncate a file. Each is drained by a `cat` of its own, so the output needs no
 * memory and survives the keeper, and each holds `lock` until it ends. Where no pipe can be made, the files themselves serve.
 */
export function openOutputs(paths: readonly string[], lock: number): Outputs {
  const files = paths.map((path) => openSync(path, 'a', 0o600));
  const pipes = makePipes(files.length);
  if (!pipes)
    return { fds: files, failed: () => false, cutOff: () => {}, drained: async () => closeAll(files) };
  const drains = pipes.map(({ read }, index) =>
    spawn('cat', [], { stdio: [read, files[index], 'ignore', lock], detached: true }),
  );
  const ended = Promise.all(
    drains.map((drain) => new Promise((resolve) => drain.on('exit', resolve).on('error', resolve))),
  );
  closeAll([...files, ...pipes.map(({ read }) => read)]);
  const cutOff = () => {
    for (const drain of drains) drain.kill();
  };
  return {
    fds: pipes.map(({ write }) => write),
    failed: () =>
      drains.some(({ exitCode, signalCode, killed }) => !killed && Boolean(exitCode || signalCode)),
    cutOff,
    async drained() {
      closeAll(pipes.map(({ write }) => write));
      // A process of another user, which could not be ended, may hold a pipe open.
      await waitAtMost(DRAIN_WAIT_MS, ended);
      cutOff();
    },
  };
}

function closeAll(fds: readonly number[]): void {
  for (const fd of fds) closeSync(fd);
}

/** Node's own "pipes" are sockets, which /dev/stdout cannot open. */
function makePipes(count: number): { read: number; write: number }[] | undefined {
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(tmpdir(), 'foundry-pipes-'));
    const names = Array.from({ length: count }, (_, index) => `${folder}/${index}`);
    if (spawnSync('mkfifo', names).status !== 0) return undefined;
    return names.map((name) => {
      // Opening either end blocks until the other is open.
      const both = openSync(name, constants.O_RDWR);
      const ends = { read: openSync(name, 'r'), write: openSync(name, 'w') };
      closeSync(both);
      return ends;
    });
  } catch {
    return undefined;
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
