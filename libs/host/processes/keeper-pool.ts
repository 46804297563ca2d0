import { type ChildProcessByStdio, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { builtProgram } from '../programs';
import { type Assignment, KEEPER_MARK } from './session-folder';

/** Long enough to reach a run's next session, which then need not wait for Node to start. */
const LINGER_MS = 3000;

type KeeperProcess = ChildProcessByStdio<Writable, Readable, null>;

const idle = new Map<KeeperProcess, NodeJS.Timeout>();

function startKeeper(): KeeperProcess {
  const [node = '', ...args] = builtProgram('keeper');
  const keeper = spawn(node, args, {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
    env: { [KEEPER_MARK]: '1' },
  });
  for (const part of [keeper, keeper.stdin as Socket, keeper.stdout as Socket])
    part.on('error', () => {}).unref();
  return keeper.on('exit', () => idle.delete(keeper));
}

/** Hands a session to a keeper, and resolves when that keeper is done with it or dead. */
export function assignKeeper(assignment: Assignment): Promise<void> {
  const [[keeper, timer] = [startKeeper(), undefined]] = idle;
  idle.delete(keeper);
  clearTimeout(timer);
  return new Promise((resolve) => {
    const finish = () => {
      keeper.off('exit', finish).off('error', finish);
      resolve();
    };
    keeper.on('exit', finish).on('error', finish);
    keeper.stdout.once('data', () => {
      const dismiss = () => {
        idle.delete(keeper);
        keeper.stdin.end();
      };
      if (keeper.exitCode === null && keeper.signalCode === null)
        idle.set(keeper, setTimeout(dismiss, LINGER_MS).unref());
      finish();
    });
    keeper.stdin.write(`${JSON.stringify(assignment)}\n`);
  });
}
