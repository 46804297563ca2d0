import { spawn } from 'node:child_process';
import { mkdirSync, openSync } from 'node:fs';
import { hasCode, messageOf, precondition } from '#domain/errors';
import { servesTls } from '#domain/tls';
import { DEFAULT_DAEMON_ADDRESS, listenAddress } from '#domain/transport';
import { builtFile } from '#host/programs';
import { lockFile, lockHolder } from '#stores/files/lock';
import { type Home, resolveHome } from '#stores/home';
import type { GlobalOptions } from '../command';
import { plainLine, print, printError, printJson } from '../output/terminal';
import { daemonEnvironment } from './environment';
import { createLogger } from './logger';
import { reportToParent, startReportOf } from './protocol';
import { checkCanStart, supervise } from './supervisor';

export async function up({ detach, json }: GlobalOptions & { detach: boolean | undefined }): Promise<void> {
  // The daemon may outlive the folder that it was started in, and Node cannot start in one that is gone.
  Object.assign(process.env, daemonEnvironment(process.env));
  process.chdir('/');
  const home = resolveHome(process.env);
  try {
    const status = await startUnlessRunning(home, detach === true);
    if (status === 'stopped') return;
    await reportToParent({ status });
    announce(home, status, json === true);
  } catch (error) {
    const failure = hasCode(error, 'EACCES', 'EROFS', 'ENOTDIR', 'EEXIST')
      ? precondition(
          `cannot use ${home.root} (${messageOf(error)}); set FOUNDRY_HOME to a folder that you can write to`,
        )
      : error;
    await reportToParent({ status: 'failed', message: messageOf(failure) });
    throw failure;
  }
}

async function startUnlessRunning(
  home: Home,
  detach: boolean,
): Promise<'ready' | 'already_running' | 'stopped'> {
  const isRunning = () => lockHolder(home.instanceLock) !== undefined;
  if (isRunning()) return 'already_running';
  try {
    await checkCanStart(home, process.env);
    return await (detach ? startDetached(home) : runInForeground(home));
  } catch (error) {
    // Another `up` may have won the lock or the port in the meantime.
    if (isRunning()) return 'already_running';
    throw error;
  }
}

async function runInForeground(home: Home): Promise<'stopped'> {
  const lock = await lockFile(home.instanceLock, { waitMs: 200, holder: String(process.pid) });
  const logger = createLogger('up');
  try {
    await supervise(home, process.env, logger, async () => {
      logger.info({ address: listenAddress(process.env).address, home: home.root }, 'Foundry is up');
      await reportToParent({ status: 'ready' });
    });
    return 'stopped';
  } finally {
    lock.release();
  }
}

async function startDetached(home: Home): Promise<'ready' | 'already_running'> {
  mkdirSync(home.root, { recursive: true, mode: 0o700 });
  const log = openSync(home.daemonLog, 'a', 0o600);
  const daemon = spawn(process.execPath, [builtFile('cli.js'), 'up', '--json'], {
    detached: true,
    stdio: ['ignore', log, log, 'ipc'],
  });
  try {
    return await startReportOf(daemon, `Foundry (see ${home.daemonLog})`);
  } finally {
    if (daemon.connected) daemon.disconnect();
    daemon.unref();
  }
}

function announce(home: Home, status: 'ready' | 'already_running', json: boolean): void {
  const pid = Number(lockHolder(home.instanceLock));
  const { address } = listenAddress(process.env);
  if (json) {
    printJson({
      started: status === 'ready',
      pid,
      home: home.root,
      address: status === 'ready' ? address : undefined,
    });
  } else if (status === 'already_running') {
    print(plainLine(`Foundry is already running for ${home.root} (pid ${pid}); nothing was changed.`));
  } else {
    print(
      plainLine(
        `Foundry is up on ${address} (pid ${pid}; log ${home.daemonLog}). Stop it with \`foundry down\`.`,
      ),
    );
    const url = `${servesTls(process.env) ? 'https' : 'http'}://${address}`;
    if (!process.env.FOUNDRY_DAEMON_ADDR && url !== DEFAULT_DAEMON_ADDRESS) {
      printError(`The CLI looks at ${DEFAULT_DAEMON_ADDRESS}; set FOUNDRY_DAEMON_ADDR=${url} for it`);
    }
  }
}
