import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { findOnPath } from '#host/programs';
import { inCheckout, toolsOnlyPath } from '#test/processes';
import { scratchFolder } from '#test/scratch';
import { until } from '#test/wait';
import { composeServices } from './compose-file';
import { type Exec, Host } from './host';
import { buildLocalImage } from './local-image';
import { LocalStack } from './local-stack';

const BUILD_TIMEOUT_MS = 600_000;

let host: Host;
let stack: LocalStack;

const exec: Exec = async (service, command, input) => {
  const { code, stdout, stderr } = await stack.launch(service, command, input).finished;
  if (code !== 0) throw new Error(`${command.join(' ')} failed: ${stderr}`);
  return stdout;
};
const redisPassword = () => exec('api', ['sh', '-c', 'cat "$FOUNDRY_REDIS_PASSWORD_FILE"']);

/** Stands for the programs of the base images. */
function baseImagePath(): string {
  const folder = toolsOnlyPath(join(scratchFolder(), 'bin'));
  for (const tool of ['od', 'redis-cli', 'mkfifo', 'prlimit']) {
    const path = findOnPath(tool, `${process.env.PATH}:${inCheckout('.tools/redis/bin')}`);
    if (path) symlinkSync(path, join(folder, tool));
  }
  return folder;
}

beforeAll(async () => {
  host = await Host.prepare();
  const services = await composeServices({ HOME: scratchFolder(), ...host.settings });
  const image = await buildLocalImage(services.worker.build?.args ?? {});
  stack = await LocalStack.prepare(services, `${image.path}:${baseImagePath()}`);
  await stack.up('scheduler');
  await stack.up('worker', 2);
}, BUILD_TIMEOUT_MS);

test("the host's CLI gets the token, and a task lands through two workers", async () => {
  expect((await host.cli(['queue'])).stderr).toContain('no token was sent');
  await host.signIn(exec);
  await host.untilWorkersAre(2);
  await host.expectTaskToLand(exec, 'app');
  expect((await fetch(`http://127.0.0.1:${host.httpPort}/readyz`)).status).toBe(200);
});

test('the worker has the default agent CLI, at the pinned version', async () => {
  const { dependencies } = JSON.parse(readFileSync(inCheckout('test/agents/pinned/package.json'), 'utf8'));
  expect(await exec('worker', ['claude', '--version'])).toContain(dependencies['@anthropic-ai/claude-code']);
});

test('Redis asks for its password, and keeps it and its data through a restart', async () => {
  const password = await redisPassword();
  expect(password).toMatch(/^[\da-f]{64}$/);
  const ask = async (...commands: string[]) =>
    (await stack.launch('redis', ['redis-cli', '-p', '6379'], `${commands.join('\n')}\n`).finished).stdout;
  expect(await ask('ping')).toContain('NOAUTH');
  expect(await ask(`auth ${password}`, 'set kept through-restart', 'config get maxmemory-policy')).toContain(
    'noeviction',
  );

  await stack.stop('redis');
  for (const name of ['redis', 'api', 'scheduler', 'worker'] as const)
    expect(await stack.isHealthy(name)).toBe(false);
  await stack.up('redis');
  expect(await ask(`auth ${password}`, 'get kept')).toContain('through-restart');
  for (const name of ['api', 'scheduler', 'worker'] as const)
    await until(`${name} recovers`, () => stack.isHealthy(name));
  await host.signIn(exec);
  await host.expectTaskToLand(exec, 'later');
});

test('every service stops cleanly on SIGTERM, and none has logged a secret', async () => {
  await host.signIn(exec);
  expect(await stack.stop('worker')).toEqual([0, 0]);
  expect(await stack.isHealthy('worker')).toBe(false);
  for (const name of ['scheduler', 'api', 'redis'] as const) expect(await stack.stop(name)).toEqual([0]);
  const logs = stack.processes.map(({ output }) => output.stdout + output.stderr).join('');
  expect(logs).toContain('Redis is answering');
  for (const secret of [host.token, await redisPassword()]) expect(logs).not.toContain(secret);
});
