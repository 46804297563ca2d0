import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { get } from 'node:https';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { connectRedis, redisAddress } from '#lanes/redis';
import { resolveHome } from '#stores/home';
import { TestAuthority } from '#test/certificates';
import { TestFoundry } from '#test/foundry';
import { OWN_AGENT, repositoryWithAgent } from '#test/own-agent';
import { type Finished, freePort } from '#test/processes';
import { startRedisServer } from '#test/redis-server';
import { atEnd, writeFiles } from '#test/scratch';
import { until } from '#test/wait';

// Each begins with a word that no encoding changes, so that a leak is found in any form.
const PASSWORD = 'sesame51 p@ss/#%:+word';
const WRONG_PASSWORD = 'barley73';

const authority = new TestAuthority('ours');
const stranger = new TestAuthority('theirs');
const server = authority.issue('server');
const file = (name: string) => join(authority.folder, name);
const keyText = readFileSync(server.key, 'utf8');
const SECRETS = ['sesame51', WRONG_PASSWORD, keyText.split('\n')[1] ?? ''];
const SERVING = { FOUNDRY_TLS_CERT: server.cert, FOUNDRY_TLS_KEY: server.key };
writeFiles(authority.folder, { password: `${PASSWORD}\r\n`, wrong: WRONG_PASSWORD, empty: '\n' });

let redisPort: number;
let redisEnv: Record<string, string>;
beforeAll(async () => {
  ({ port: redisPort } = await startRedisServer((port) => [
    'port 0',
    `tls-port ${port}`,
    `tls-cert-file ${server.cert}`,
    `tls-key-file ${server.key}`,
    'tls-auth-clients no',
    `unixsocket ${file('redis.sock')}`,
    `requirepass "${PASSWORD}"`,
  ]));
  redisEnv = {
    FOUNDRY_REDIS_URL: `rediss://127.0.0.1:${redisPort}`,
    FOUNDRY_REDIS_CA: authority.ca,
    FOUNDRY_REDIS_PASSWORD_FILE: file('password'),
  };
});

const leaksIn = (text: string, secrets = SECRETS) => secrets.filter((secret) => text.includes(secret));

function expectRefusal({ code, stdout, stderr }: Finished, message: RegExp): void {
  expect(stderr.trimEnd().split('\n')).toEqual([expect.stringMatching(message)]);
  expect(code).toBe(1);
  expect(leaksIn(stdout + stderr)).toEqual([]);
}

const httpsStatus = (url: string) =>
  new Promise((resolve, reject) => {
    get(url, { ca: readFileSync(authority.ca), agent: false }, (response) =>
      resolve(response.resume().statusCode),
    ).on('error', reject);
  });

async function serveApi(env: Record<string, string>): Promise<TestFoundry> {
  const foundry = await TestFoundry.prepare({ privateRedis: true, env });
  await foundry.serve('api');
  return foundry;
}

const overTls = (foundry: TestFoundry) => ({
  FOUNDRY_DAEMON_ADDR: `https://${foundry.env.FOUNDRYD_LISTEN_ADDR}`,
  FOUNDRY_TLS_CA: authority.ca,
});

describe('with TLS on every connection', () => {
  let foundry: TestFoundry;
  let http: string;
  beforeAll(async () => {
    http = `127.0.0.1:${await freePort()}`;
    foundry = await TestFoundry.prepare({ env: { ...redisEnv, FOUNDRY_HTTP_ADDR: http } });
    Object.assign(foundry.env, overTls(foundry));
    await foundry.up({
      cwd: authority.folder,
      env: {
        FOUNDRY_TLS_CERT: 'server.pem',
        FOUNDRY_TLS_KEY: 'server.key',
        FOUNDRY_REDIS_CA: 'ca.pem',
        FOUNDRY_REDIS_PASSWORD_FILE: 'password',
      },
    });
  });

  test('a task lands, and no secret is written or shown to the agent', async () => {
    const repository = repositoryWithAgent(foundry.folder, 'app', 'env; echo fixed > app.txt');
    foundry.defineProvider('own', OWN_AGENT);
    await foundry.cli(['registry', 'add', repository.path, '--agent', 'own']);
    const task = await foundry.cli(['task', 'app', 'Fix the app']);
    expect(task).toMatchObject({ code: 0, lastLine: expect.stringMatching(/^Landed/) });
    expect(task.stderr).not.toContain('Warning');
    expect(repository.show('main', 'app.txt')).toBe('fixed');

    const written = readdirSync(foundry.home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && entry.name !== 'token')
      .map((entry) => join(entry.parentPath, entry.name))
      .map((path) => (existsSync(path) ? readFileSync(path, 'utf8') : ''))
      .join('\n');
    for (const sign of ['Redis is answering', 'execution_requested', 'FOUNDRY_ROLE=execute'])
      expect(written.includes(sign)).toBe(true);
    expect(leaksIn(written + task.stdout + task.stderr, [...SECRETS, foundry.read('token').trim()])).toEqual(
      [],
    );
  });

  test('HTTP is served over TLS alone', async () => {
    expect(await httpsStatus(`https://${http}/readyz`)).toBe(200);
    await expect(fetch(`http://${http}/readyz`)).rejects.toThrow();
  });

  test('the daemon is reached by its name too', async () => {
    const address = foundry.env.FOUNDRY_DAEMON_ADDR?.replace('127.0.0.1', 'localhost') ?? '';
    expect(await foundry.cli(['queue', '--addr', address])).toMatchObject({ code: 0, stderr: '' });
  });

  test.each([
    ['no CA', { FOUNDRY_TLS_CA: '' }, /is not trusted; set FOUNDRY_TLS_CA/],
    ['another CA', { FOUNDRY_TLS_CA: stranger.ca }, /is not trusted; set FOUNDRY_TLS_CA/],
    [
      "no CA, and Node's checks turned off",
      { FOUNDRY_TLS_CA: '', NODE_TLS_REJECT_UNAUTHORIZED: '0', NODE_NO_WARNINGS: '1' },
      /is not trusted/,
    ],
    ['a key for a CA', { FOUNDRY_TLS_CA: server.key }, /FOUNDRY_TLS_CA holds no certificate; /],
  ])('the CLI refuses to call with %s', async (_case, env, message) => {
    expectRefusal(await foundry.cli(['queue'], { env }), message);
  });

  test('an http address is told to use https', async () => {
    const address = `http://${foundry.env.FOUNDRYD_LISTEN_ADDR}`;
    expectRefusal(await foundry.cli(['queue', '--addr', address]), /uses TLS; use the address https:/);
  });
});

test('an https address is told when the daemon has no TLS', async () => {
  const foundry = await serveApi({});
  expectRefusal(await foundry.cli(['queue'], { env: overTls(foundry) }), /does not use TLS; use http:/);
});

test.each([
  ['elsewhere', { hosts: 'DNS:foundryd,DNS:localhost' }, /is for another host; /],
  ['expired', { days: -1 }, /has expired or is not valid yet; renew/],
])('the CLI refuses the certificate "%s"', async (name, options, message) => {
  const { cert, key } = authority.issue(name, options);
  const foundry = await serveApi({ FOUNDRY_TLS_CERT: cert, FOUNDRY_TLS_KEY: key });
  expectRefusal(await foundry.cli(['queue'], { env: overTls(foundry) }), message);
});

authority.openssl('pkey -in server.key -aes256 -passout pass:phrase -out locked.key');
test.each([
  ['a certificate alone', { FOUNDRY_TLS_KEY: '' }, /CERT is set without FOUNDRY_TLS_KEY; /],
  ['a key alone', { FOUNDRY_TLS_CERT: '' }, /KEY is set without FOUNDRY_TLS_CERT; /],
  ['a key in place of its path', { FOUNDRY_TLS_KEY: keyText }, /FOUNDRY_TLS_KEY names no file; /],
  ['a key for a certificate', { FOUNDRY_TLS_CERT: server.key }, /CERT holds no certificate; /],
  ['a certificate for a key', { FOUNDRY_TLS_KEY: server.cert }, /KEY holds no private key; /],
  ['another key', { FOUNDRY_TLS_KEY: file('ca.key') }, /is not the key of FOUNDRY_TLS_CERT; /],
  ['a locked key', { FOUNDRY_TLS_KEY: file('locked.key') }, /has a passphrase; /],
  ['an empty password file', { FOUNDRY_REDIS_PASSWORD_FILE: file('empty') }, /is empty or is not text; /],
  ['a password in place of its path', { FOUNDRY_REDIS_PASSWORD_FILE: PASSWORD }, /names no file; /],
  ['a CA for plain Redis', { FOUNDRY_REDIS_URL: `unix://${file('redis.sock')}` }, /without TLS; /],
])('`up` refuses %s, and writes nothing', async (_case, env, message) => {
  const foundry = await TestFoundry.prepare({ env: { ...SERVING, ...redisEnv } });
  expectRefusal(await foundry.cli(['up', '--detach'], { env }), message);
  expect(existsSync(foundry.home)).toBe(false);
});

describe('Redis', () => {
  async function diagnosis(env: Record<string, string>): Promise<string> {
    const foundry = await TestFoundry.prepare({ env: { ...redisEnv, ...env } });
    const { stdout, stderr } = await foundry.cli(['doctor', '--json']);
    expect(leaksIn(stdout + stderr)).toEqual([]);
    const { status, detail, fix } = JSON.parse(stdout).checks.find(
      ({ subject }: { subject: string }) => subject === 'redis',
    );
    return status === 'ok' ? 'ok' : `${detail}; ${fix}`;
  }

  test('takes its password from the URL or the file, but not from both', async () => {
    const FOUNDRY_REDIS_URL = `rediss://:${encodeURIComponent(PASSWORD)}@localhost:${redisPort}/1`;
    expect(await diagnosis({ FOUNDRY_REDIS_URL, FOUNDRY_REDIS_PASSWORD_FILE: '' })).toBe('ok');
    expect(await diagnosis({ FOUNDRY_REDIS_URL })).toMatch(/give a password; keep one/);
    expect(await diagnosis({ FOUNDRY_REDIS_URL: `unix://${file('redis.sock')}`, FOUNDRY_REDIS_CA: '' })).toBe(
      'ok',
    );
  });

  test('doctor names a missing password, an untrusted certificate and the wrong scheme', async () => {
    expect(await diagnosis({ FOUNDRY_REDIS_PASSWORD_FILE: '' })).toMatch(/asks for a password; /);
    expect(await diagnosis({ FOUNDRY_REDIS_CA: stranger.ca, NODE_TLS_REJECT_UNAUTHORIZED: '0' })).toMatch(
      /not trusted; set FOUNDRY_REDIS_CA/,
    );
    expect(
      await diagnosis({ FOUNDRY_REDIS_URL: `redis://127.0.0.1:${redisPort}`, FOUNDRY_REDIS_CA: '' }),
    ).toMatch(/rediss:\/\/ with TLS/);
    const plain = await startRedisServer((port) => [`port ${port}`]);
    expect(await diagnosis({ FOUNDRY_REDIS_URL: `rediss://127.0.0.1:${plain.port}` })).toMatch(
      /; .*redis:\/\//,
    );
  });

  test.each(['api', 'worker', 'scheduler'])('the %s says once that the password is wrong', async (name) => {
    const foundry = await TestFoundry.prepare({
      env: { ...redisEnv, FOUNDRY_REDIS_PASSWORD_FILE: file('wrong') },
    });
    const admin = connectRedis(redisAddress(resolveHome(foundry.env), redisEnv));
    atEnd(() => admin.disconnect());
    const refusals = async () =>
      Number(/WRONGPASS:count=(\d+)/.exec(await admin.info('errorstats'))?.[1] ?? 0);
    const { child, output } = await foundry.serve(name);
    const before = await refusals();
    await until(
      'it has tried many times',
      async () => child.exitCode !== null || (await refusals()) > before + 12,
    );

    const complaints = output.stdout.split('\n').filter((line) => /"level":[456]0/.test(line));
    expect(complaints).toEqual([expect.stringContaining('Redis refused the password; correct it in')]);
    expect({ exit: child.exitCode, stderr: output.stderr }).toEqual({ exit: null, stderr: '' });
    expect(leaksIn(output.stdout)).toEqual([]);
    child.kill('SIGKILL');
  });
});
