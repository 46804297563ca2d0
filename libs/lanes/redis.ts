import { userInfo } from 'node:os';
import { join } from 'node:path';
import { Redis, type RedisOptions } from 'ioredis';
import { invalid } from '#domain/errors';
import { sha256 } from '#domain/ids';
import type { Environment } from '#domain/processes/environment';
import type { Home } from '#stores/home';

/** The kernel's limit is 104 bytes on macOS and 108 on Linux. */
const LONGEST_SOCKET_PATH = 100;

export function privateSocket(home: Home): string {
  const inHome = join(home.redis, 'redis.sock');
  if (Buffer.byteLength(inHome) <= LONGEST_SOCKET_PATH) return inHome;
  return `/tmp/foundry-${userInfo().uid}-${sha256(home.root).slice(0, 16)}/redis.sock`;
}

/** A URL or a socket path. It may hold a password, so it never goes into a message. */
export function redisAddress(home: Home, env: Environment): string {
  const url = env.FOUNDRY_REDIS_URL?.trim();
  if (!url) return privateSocket(home);
  if (/^(rediss?:\/\/|unix:\/\/\/)/.test(url) && URL.canParse(url)) return url;
  throw invalid(
    'FOUNDRY_REDIS_URL is not a Redis address; write it like redis://host:6379 or unix:///path/to/socket',
  );
}

/** A connection that keeps trying. Its commands wait while Redis is away. */
export function connectRedis(address: string, options: RedisOptions = {}): Redis {
  const settings = {
    maxRetriesPerRequest: null,
    retryStrategy: (attempt: number) => Math.min(attempt * 50, 1000),
    ...options,
  };
  const redis = address.startsWith('/')
    ? new Redis({ ...settings, path: address })
    : new Redis(address.replace(/^unix:\/\//, ''), settings);
  // Every failed try is an error event. The wake-up connection reports the outage once instead.
  return redis.on('error', () => {});
}

/** The server's version, if it answers now. */
export async function probeRedis(address: string): Promise<string | undefined> {
  const redis = connectRedis(address, {
    maxRetriesPerRequest: 0,
    retryStrategy: () => null,
    connectTimeout: 3000,
    commandTimeout: 3000,
  });
  try {
    return /redis_version:(\S+)/.exec(await redis.info('server'))?.[1] ?? 'unknown';
  } catch {
    return undefined;
  } finally {
    // Disconnecting a connection that has already ended would hold the process for two seconds.
    if (redis.status !== 'end') redis.disconnect();
  }
}
