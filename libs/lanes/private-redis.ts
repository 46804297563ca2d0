import { type ChildProcess, spawn } from 'node:child_process';
import { lstatSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { precondition } from '#domain/errors';
import type { Environment } from '#domain/processes/environment';
import { builtFile, findOnPath } from '#host/programs';
import type { Home } from '#stores/home';
import { privateSocket } from './redis';

export const REDIS_MISSING =
  'neither redis-server nor valkey-server was found; install one (apt install redis-server, brew install redis), or set FOUNDRY_REDIS_URL';

/** Ends Redis when its supervisor's pipe closes, so that not even a SIGKILL leaves it behind. */
const END_WITH_PARENT = 'exec 3<&0; (read _ <&3; kill $$) 2>/dev/null & exec "$@"';

export function findRedisServer(env: Environment): string | undefined {
  // The last place is where `make` puts a conda build in a checkout.
  const searchPath = `${env.PATH}:${builtFile('../.tools/redis/bin')}`;
  return findOnPath('redis-server', searchPath) ?? findOnPath('valkey-server', searchPath);
}

export const redisLog = (home: Home) => join(home.redis, 'redis.log');

export function spawnPrivateRedis(server: string, home: Home): ChildProcess {
  const socket = privateSocket(home);
  for (const folder of [home.redis, dirname(socket)]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (lstatSync(dirname(socket)).uid !== process.getuid?.()) {
    throw precondition(`${dirname(socket)} belongs to another user; remove it, or set FOUNDRY_REDIS_URL`);
  }
  const settings = {
    port: '0',
    unixsocket: socket,
    unixsocketperm: '700',
    dir: home.redis,
    logfile: redisLog(home),
    save: '',
    appendonly: 'yes',
    'maxmemory-policy': 'noeviction',
  };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
  return spawn('/bin/sh', ['-c', END_WITH_PARENT, 'foundry-redis', server, ...args], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: {},
  });
}

/** For a Redis that will not start on its own files. The lanes are rebuilt from the ledger. */
export function discardRedisData(home: Home): void {
  for (const name of ['appendonlydir', 'appendonly.aof'])
    rmSync(join(home.redis, name), { recursive: true, force: true });
}
