import type { Environment } from '#domain/processes/environment';
import { redisAddress } from '#lanes/redis';
import { Wakeups } from '#lanes/wakeups';
import { resolveHome } from '#stores/home';
import type { Logger } from '#stores/logger';
import { type Context, openContext } from './context';

export interface ServiceContext extends Context {
  redisAddress: string;
  wakeups: Wakeups;
}

export interface RunningService {
  stop(): Promise<void>;
}

export function openServiceContext(env: Environment, logger: Logger): ServiceContext {
  const home = resolveHome(env);
  const address = redisAddress(home, env);
  const wakeups = new Wakeups(address, logger);
  return {
    ...openContext(env, logger, (change) => wakeups.announce(change)),
    redisAddress: address,
    wakeups,
  };
}
