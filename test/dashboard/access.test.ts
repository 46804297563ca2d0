import { request } from 'node:http';
import { beforeAll, expect, test } from '@jest/globals';
import { startWithHttp } from '#test/dashboard';
import { inCheckout } from '#test/processes';
import { TestProject } from '#test/project';
import { filesIn } from '#test/scratch';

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
