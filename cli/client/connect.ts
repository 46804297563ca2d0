import type { GlobalOptions } from '../command';
import type { Daemon } from './daemon';

/** Runs `use` against the daemon. gRPC is loaded only here, so commands that need none start faster. */
export async function withDaemon<T>(options: GlobalOptions, use: (daemon: Daemon) => Promise<T>): Promise<T> {
  const { connect } = await import('./daemon');
  const daemon = connect(options.addr, process.env);
  try {
    return await use(daemon);
  } finally {
    daemon.close();
  }
}
