import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { freePort } from '#test/processes';
import { startRedisServer } from '#test/redis-server';
import { atEnd } from '#test/scratch';
import { until } from '#test/wait';

test('the probes need no token, and readiness follows Redis', async () => {
  const redis = await startRedisServer((port) => [`port ${port}`]);
  const address = `127.0.0.1:${await freePort()}`;
  const foundry = await TestFoundry.prepare({
    env: { FOUNDRY_HTTP_ADDR: address, FOUNDRY_REDIS_URL: `redis://127.0.0.1:${redis.port}` },
  });
  await foundry.serve('api');
  const status = async (path: string, method = 'GET') =>
    (await fetch(`http://${address}${path}`, { method })).status;

  expect(await status('/healthz')).toBe(200);
  expect(await status('/readyz?from=probe', 'HEAD')).toBe(200);
  expect(await status('/readyz', 'POST')).toBe(405);
  expect(await status('/')).toBe(401);

  await redis.stop();
  await until('it is not ready', async () => (await status('/readyz')) === 503);
  expect(await status('/healthz')).toBe(200);
});

test('an address that was chosen and cannot be used stops the start', async () => {
  const port = await freePort();
  const squatter = createServer().listen(port, '127.0.0.1');
  atEnd(() => squatter.close());
  await once(squatter, 'listening');
  const foundry = await TestFoundry.prepare({ env: { FOUNDRY_HTTP_ADDR: `127.0.0.1:${port}` } });

  const refusal = (stream: string, message: RegExp) => ({
    code: 1,
    [stream]: expect.stringMatching(message),
  });
  expect(await foundry.cli(['up', '--detach'])).toMatchObject(
    refusal('stderr', /in use.*set FOUNDRY_HTTP_ADDR/),
  );
  expect(await foundry.cli(['up'], { env: { FOUNDRY_HTTP_ADDR: '8080' } })).toMatchObject(
    refusal('stderr', /FOUNDRY_HTTP_ADDR "8080" is not an address/),
  );
  expect(existsSync(foundry.home)).toBe(false);
  expect(await foundry.cli(['serve', 'api'])).toMatchObject(refusal('stdout', /cannot serve HTTP/));
});
