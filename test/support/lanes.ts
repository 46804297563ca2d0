import { Queue } from 'bullmq';
import { connectRedis, redisAddress } from '#lanes/redis';
import { resolveHome } from '#stores/home';
import type { TestFoundry } from './foundry';
import { atEnd } from './scratch';
import { until } from './wait';

export function redisOf({ env }: TestFoundry) {
  const redis = connectRedis(redisAddress(resolveHome(env), env));
  atEnd(() => redis.disconnect());
  return redis;
}

/** The interactive lane as Redis has it, and a way to wait until an item's job is in a state. */
export function laneOf(foundry: TestFoundry) {
  const lane = new Queue('interactive', { connection: redisOf(foundry) }).on('error', () => {});
  const reaches = (id: string, state: string, attempt = 1) =>
    until(`the job of ${id} is ${state}`, async () => (await lane.getJobState(`${id}-${attempt}`)) === state);
  return { lane, reaches };
}
