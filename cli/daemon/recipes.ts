import { type ChildProcess, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { precondition } from '#domain/errors';
import type { ServiceName } from '#domain/workers/fleet';
import { builtFile } from '#host/programs';
import { discardRedisData, redisLog, spawnPrivateRedis } from '#lanes/private-redis';
import { privateSocket, probeRedis } from '#lanes/redis';
import { awakeLimit } from '#stores/awake-clock';
import type { Home } from '#stores/home';
import { startReportOf } from './protocol';
import type { Recipe } from './supervised';

const REDIS_START_WAIT_MS = 30_000;

export function serviceRecipe(name: ServiceName): Recipe {
  return {
    name,
    // Detached, so that Ctrl+C reaches only the supervisor, which stops the services in order.
    spawn: () =>
      spawn(process.execPath, ['--v8-pool-size=1', builtFile('cli.js'), 'serve', name], {
        detached: true,
        stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
      }),
    ready: (child) => startReportOf(child, `the ${name} service`),
  };
}

export function redisRecipe(server: string, home: Home): Recipe {
  return {
    name: 'redis',
    spawn: () => spawnPrivateRedis(server, home),
    async ready(child: ChildProcess) {
      const waitedEnough = awakeLimit(REDIS_START_WAIT_MS);
      while (child.exitCode === null && child.signalCode === null && !waitedEnough()) {
        if ((await probeRedis(privateSocket(home))) !== undefined) return;
        await sleep(20);
      }
      // Damaged data is the usual cause, and none of it is needed.
      discardRedisData(home);
      throw precondition(`${server} did not start; ${redisLog(home)} says why`);
    },
  };
}
