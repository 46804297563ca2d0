import { rmSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { startWithHttp } from '#test/dashboard';
import { inCheckout } from '#test/processes';
import { HANG, TestProject } from '#test/project';
import { filesIn } from '#test/scratch';
import { until } from '#test/wait';

let site: Awaited<ReturnType<typeof startWithHttp>>;
beforeAll(async () => {
  site = await startWithHttp({ FOUNDRY_HTTP_HOSTS: 'api' });
});

/** fetch would not send another Host, and would tidy the path. */
const statusOf = (method: string, path: string, headers: Record<string, string> = {}, body?: string) =>
  new Promise((resolve, reject) =>
    request(site.url, { method, path, headers }, (response) => resolve(response.destroy().statusCode))
      .on('error', reject)
      .end(body),
  );

/** Reads a stream to its end, and says how it ended. */
async function drain(stream: AsyncIterable<unknown>): Promise<string> {
  try {
    for await (const _ of stream);
    return 'ended';
  } catch (error) {
    return String(error);
  }
}

async function signedIn() {
  const { url } = await site.foundry.json(['open']);
  const header = (await fetch(url, { redirect: 'manual' })).headers.get('set-cookie') ?? '';
  return { url, header, cookie: header.split(';')[0] ?? '' };
}

test('without the cookie or the token, every route but health is refused', async () => {
  const { cookie } = await signedIn();
  const [asset] = Object.keys(filesIn(inCheckout('dist/web/assets')));
  const routes = [
    ...[
      '/',
      '/queue',
      `/assets/${asset}`,
      '/metrics',
      '/api/events',
      '/queues',
      '/queues/api/queues',
      '/queues/static/images/logo.svg',
    ].map((path) => ['GET', path]),
    ['PUT', '/queues/api/queues/resume'],
    ['POST', '/api/calls/getPacing'],
  ];
  const forged = cookie.replace(/=\d+/, '=9999999999999');
  for (const [method = '', path = ''] of routes) {
    for (const headers of [{}, { authorization: 'Bearer wrong' }, { cookie: forged }] as Record<
      string,
      string
    >[])
      expect([path, await statusOf(method, path, headers)]).toEqual([path, 401]);
    expect([path, await statusOf(method, path, { cookie, origin: site.url })]).toEqual([path, 200]);
  }
  for (const path of [
    '/api/items/x/diff',
    '/api/items/x/transcript',
    '/healthz/../metrics',
    '//healthz',
    '/sign-in',
    '/sign-in?code=',
  ])
    expect([path, await statusOf('GET', path)]).toEqual([path, 401]);
  expect([await statusOf('GET', '/healthz'), await statusOf('GET', '/readyz')]).toEqual([200, 200]);
});

test('a link signs in once, with a cookie that scripts cannot read and that is not the token', async () => {
  const { url, header, cookie } = await signedIn();
  expect(header).toMatch(/; HttpOnly; SameSite=Lax$/);
  expect(url + header).not.toContain(site.foundry.read('token').trim());
  expect((await fetch(url, { redirect: 'manual' })).status).toBe(401);
  expect(await statusOf('POST', '/api/calls/createSignIn', { cookie, origin: site.url })).toBe(404);
  const page = await fetch(site.url, { headers: { cookie } });
  expect(page.headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self';/,
  );
});

test('another Host or Origin is refused, even with the cookie', async () => {
  const { cookie } = await signedIn();
  expect(await statusOf('GET', '/', { cookie, host: 'other.invalid' })).toBe(403);
  expect(await statusOf('GET', '/metrics', { cookie, host: 'api:50052' })).toBe(200);
  for (const from of [
    { origin: 'http://other.invalid' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    {},
  ] as Record<string, string>[])
    expect(await statusOf('PUT', '/queues/api/queues/pause', { cookie, ...from })).toBe(403);
  expect((await site.foundry.json(['pacing', 'show'])).paused_lanes).toEqual([]);
});

test('bad requests get one message, and Bull Board cannot overrule the files', async () => {
  const post = async (call: string, body: string) => {
    const response = await site.withToken(`/api/calls/${call}`, {
      method: 'POST',
      body,
      headers: { 'content-type': 'application/json' },
    });
    return [response.status, (await response.json()).message];
  };
  expect(await post('getWorkItem', '{"id":"wi_1"}')).toEqual([404, expect.stringContaining('no work item')]);
  expect(await post('listWorkItems', '{"page_size":"many"}')).toEqual([
    400,
    expect.stringContaining('does not fit'),
  ]);
  expect(await post('emit', '{')).toEqual([400, expect.any(String)]);
  for (const path of ['/api/events?cursor=x', '/api/items/x/diff', '/api/items/x/transcript'])
    expect((await site.withToken(path)).status).toBe(path.includes('cursor') ? 400 : 404);
  expect((await site.withToken('/queues/api/queues/interactive/obliterate', { method: 'PUT' })).status).toBe(
    409,
  );
});

test('the event stream goes on from its cursor, and a transcript is sent from its tail', async () => {
  const readUntil = async (path: string, text: string, headers = {}) => {
    let read = '';
    for await (const part of (await site.withToken(path, { headers })).body?.pipeThrough(
      new TextDecoderStream(),
    ) ?? []) {
      read += part;
      if (read.includes(text)) break;
    }
    return read;
  };
  const cursor = /^id: (.*)$/m.exec(await readUntil('/api/events', 'ready'))?.[1];
  const project = await TestProject.create(site.foundry, {
    execute: 'echo first; yes 0123456789 | head -n 100000; echo last; echo fixed > app.txt',
  });
  const { id } = await project.run();

  expect(await readUntil('/api/events', 'work_item_settled', { 'last-event-id': cursor })).toMatch(
    /execution_requested[\s\S]*work_item_settled/,
  );
  const tail = await readUntil(`/api/items/${id}/transcript`, 'event: end');
  expect([
    tail.includes('"first"'),
    tail.includes('KiB of output are left out'),
    tail.includes('"last"'),
  ]).toEqual([false, true, true]);
  expect(await (await site.withToken(`/api/items/${id}/transcript.txt`)).text()).toMatch(
    /first\n(0123456789\n){100000}last/,
  );
});

test('a new token ends every session, link and stream, and its owner signs in again', async () => {
  const { foundry, url } = site;
  const project = await TestProject.create(foundry, { execute: `echo working; ${HANG}` });
  const id = await project.submit();
  const [{ cookie }, unused] = [await signedIn(), (await foundry.json(['open'])).url];
  const [oldToken, oldClient] = [foundry.read('token').trim(), foundry.client];
  const streams = await Promise.all(
    ['/api/events', `/api/items/${id}/transcript`].map((path) => fetch(url + path, { headers: { cookie } })),
  );
  expect(streams.map(({ status }) => status)).toEqual([200, 200]);
  const endings = streams.map((stream) => stream.text().catch(() => 'cut off'));
  const transcript = foundry.extensions.readTranscript({ work_item_id: id, follow: true });
  const watching = new Promise((resolve) => {
    endings.push(drain(oldClient.watch({}, { onHeader: resolve })));
  });
  await Promise.all([watching, transcript[Symbol.asyncIterator]().next()]);
  endings.push(drain(transcript));

  // While its file is empty or away, the last token stands, and no token is not one.
  for (const spoil of [() => foundry.write('token', ' \n'), () => rmSync(join(foundry.home, 'token'))]) {
    spoil();
    expect(await statusOf('GET', '/', { cookie })).toBe(200);
    expect(await statusOf('GET', '/', { authorization: 'Bearer ' })).toBe(401);
    await oldClient.getPacing({});
  }

  foundry.write('token', '\uFEFFa-new-token-from-an-editor\r\n');
  const changed = expect.stringContaining('UNAUTHENTICATED: the token has changed');
  expect(await Promise.all(endings)).toEqual(['cut off', 'cut off', changed, changed]);
  expect(await statusOf('GET', '/', { cookie })).toBe(401);
  expect(await statusOf('GET', '/', { authorization: `Bearer ${oldToken}` })).toBe(401);
  expect((await fetch(unused, { redirect: 'manual' })).status).toBe(401);
  await expect(oldClient.getPacing({})).rejects.toThrow('the token is wrong');
  await expect(foundry.client.registryShow({ name: 'a-new-token-from-an-editor' })).rejects.not.toThrow(
    'a-new-token',
  );
  const again = await signedIn();
  expect(await statusOf('GET', '/', { cookie: again.cookie })).toBe(200);

  // A file that stays away was deleted, and Foundry writes another.
  rmSync(join(foundry.home, 'token'));
  await until('there is a new token', () => foundry.read('token'));
  expect(await statusOf('GET', '/', { cookie: again.cookie })).toBe(401);
  await foundry.extensions.stopWorkItem({ id, operator_origin: 'test' });
});

test('with FOUNDRY_TOKEN, the token file changes nothing', async () => {
  const { foundry, url } = await startWithHttp({ FOUNDRY_TOKEN: 'the-token-of-the-environment' });
  foundry.write('token', 'the-token-of-the-file');
  const withToken = (token: string) => fetch(url, { headers: { authorization: `Bearer ${token}` } });
  expect((await withToken('the-token-of-the-file')).status).toBe(401);
  expect((await withToken('the-token-of-the-environment')).status).toBe(200);
  await expect(foundry.client.getPacing({})).rejects.toThrow('that the daemon was started with');
});
