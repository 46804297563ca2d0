import { precondition } from '#domain/errors';
import { shellWord } from '#domain/text';
import type { Invocation } from '../command';
import type { Daemon } from './daemon';
import { DaemonUnreachable } from './unreachable';

/** The commands that can work on the home's files directly. `--offline` is never assumed. */
const OFFLINE_COMMANDS = [
  ...['init', 'add', 'list', 'show', 'edit', 'remove'].map((name) => `registry ${name}`),
  ...['add', 'list', 'show', 'pause', 'resume', 'decide', 'complete', 'cancel'].map(
    (name) => `campaign ${name}`,
  ),
  ...['list', 'show', 'enable', 'disable'].map((name) => `sentinel ${name}`),
  ...['queue', 'queue open', 'queue show', 'pacing show', 'history', 'workers'],
];

const worksOffline = ({ _: words }: Invocation) => OFFLINE_COMMANDS.includes(words.join(' '));

export function refuseOffline(invocation: Invocation): void {
  if (invocation.offline && !worksOffline(invocation)) {
    throw precondition(
      `\`foundry ${invocation._.join(' ')}\` has no --offline form; run it without that flag`,
    );
  }
}

/** Runs `use` against the daemon. gRPC is loaded only here, so commands that need none start faster. */
export async function withDaemon<T>(invocation: Invocation, use: (daemon: Daemon) => Promise<T>): Promise<T> {
  const daemon = invocation.offline
    ? (await import('./offline')).openOffline(process.env)
    : (await import('./daemon')).connect(invocation.addr, process.env);
  try {
    return await use(daemon);
  } catch (error) {
    if (!(error instanceof DaemonUnreachable) || !worksOffline(invocation)) throw error;
    const form = ['foundry', ...process.argv.slice(2).map(shellWord), '--offline'].join(' ');
    throw new DaemonUnreachable(`${error.message}, or use the local files: ${form}`);
  } finally {
    daemon.close();
  }
}
