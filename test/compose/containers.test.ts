import { beforeAll, expect, test } from '@jest/globals';
import { randomHex } from '#domain/ids';
import { atEnd } from '#test/scratch';
import { COMPOSE_FILE_ARGS, succeed } from './compose-file';
import { type Exec, Host } from './host';

const BUILD_TIMEOUT_MS = 1_800_000;
// A name of its own keeps the test away from a real deployment's containers and volumes.
const PROJECT = `foundry-test-${randomHex(8)}`;
// What Docker needs to find its engine and plugins, and none of the logins that the compose file passes on.
const DOCKER_VARIABLES = /^(PATH|HOME|DOCKER_\w+|BUILDX_\w+|XDG_\w+|(https?|no)_proxy)$/i;

let host: Host;

function compose(args: string[], input?: string): Promise<string> {
  const inherited = Object.entries(process.env).filter(([name]) => DOCKER_VARIABLES.test(name));
  const env = { ...Object.fromEntries(inherited), ...host.settings };
  return succeed('docker', ['compose', ...COMPOSE_FILE_ARGS, '--project-name', PROJECT, ...args], {
    env,
    input,
  });
}

const exec: Exec = (service, command, input) => compose(['exec', '-T', service, ...command], input);
const up = () => compose(['up', '--build', '--wait', '--scale', 'worker=2']);

beforeAll(async () => {
  host = await Host.prepare();
  atEnd(() => compose(['down', '--volumes', '--rmi', 'local']));
  await up();
  await host.signIn(exec);
}, BUILD_TIMEOUT_MS);

test('a task lands through two workers, and no secret is logged', async () => {
  await host.untilWorkersAre(2);
  await host.expectTaskToLand(exec, 'app');
  expect((await fetch(`http://127.0.0.1:${host.httpPort}/readyz`)).status).toBe(200);

  const logs = await compose(['logs']);
  const password = await exec('api', ['sh', '-c', 'cat "$FOUNDRY_REDIS_PASSWORD_FILE"']);
  expect(logs).toContain('Redis is answering');
  for (const secret of [host.token, password]) expect(logs).not.toContain(secret);
});

test("a worker has its tools, and a passwd entry for the host's uid", async () => {
  const tools = 'for tool in git ssh cat mkfifo prlimit; do command -v $tool; done; claude --version';
  const script = `${tools}; getent passwd "$(id -u)"`;
  expect(await exec('worker', ['sh', '-ec', script])).toContain(`:${process.getuid?.()}:`);
});

test(
  'the token and the registry outlast the containers',
  async () => {
    await compose(['down']);
    await up();
    expect((await host.cli(['registry', 'list'])).stdout).toContain('app');
    await host.expectTaskToLand(exec, 'later');
  },
  BUILD_TIMEOUT_MS,
);
