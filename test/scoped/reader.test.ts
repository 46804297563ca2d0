import { readFileSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import { createServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { beforeAll, beforeEach, expect, test } from '@jest/globals';
import { isPublicAddress, parseSelection } from '#domain/scoped/preparation/sources';
import { readSources } from '#host/scoped/preparation/capture';
import type { Network } from '#host/scoped/preparation/https-reader';
import { TestAuthority } from '#test/certificates';
import { atEnd } from '#test/scratch';
import { until } from '#test/wait';

// Whatever address the reader chooses is only noted: every connection goes to this file's own server.
const PUBLIC = '93.184.215.14';
const NAMES: Record<string, string[]> = {
  'docs.test': [PUBLIC],
  'wrong.test': [PUBLIC],
  'inner.test': ['10.0.0.5'],
  'mixed.test': [PUBLIC, '127.0.0.1'],
};

const reply =
  (type: string, body: string | Buffer, headers = {}): RequestListener =>
  (_request, response) =>
    response.writeHead(200, { 'content-type': type, ...headers }).end(body);
const redirect =
  (location: string): RequestListener =>
  (_request, response) =>
    response.writeHead(302, { location }).end();

let hanging = 0;
const ROUTES: Record<string, RequestListener> = {
  '/page': reply(
    'text/html; charset=utf-8',
    '<style>p{}</style><h1>Café tables</h1><script>hidden()</script><p>Book <a href="/x">here</a> &amp; now.</p>',
  ),
  '/json': reply('application/json', '{"free":3}'),
  '/long': reply('text/markdown', '🙂'.repeat(7000)),
  '/1': redirect('/json'),
  '/2': redirect('/1'),
  '/3': redirect('https://docs.test/2'),
  '/4': redirect('/3'),
  '/to-inner': redirect('https://inner.test/json'),
  '/to-plain': redirect('http://docs.test/json'),
  '/to-port': redirect('https://docs.test:8443/json'),
  '/to-login': redirect('https://user:word@docs.test/json'),
  '/gzip': reply('text/plain', gzipSync('text'), { 'content-encoding': 'gzip' }),
  '/pdf': reply('application/pdf', '%PDF'),
  '/latin': reply('text/plain', Buffer.from('caf\xe9', 'latin1')),
  '/huge': reply('text/plain', 'x'.repeat(512 * 1024 + 1)),
  '/cut': (_request, response) =>
    void response
      .writeHead(200, { 'content-type': 'text/plain', 'content-length': 99 })
      .write('half', () => response.destroy()),
  '/hang': (_request, response) => {
    hanging++;
    response
      .on('close', () => hanging--)
      .writeHead(200, { 'content-type': 'text/plain' })
      .write('and');
  },
};

let network: Network;
let dialled: string[];

beforeAll(async () => {
  const authority = new TestAuthority('sources');
  const { cert, key } = authority.issue('docs', { hosts: 'DNS:docs.test' });
  const server = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (request, response) =>
    (ROUTES[request.url ?? ''] ?? (() => response.writeHead(404).end()))(request, response),
  );
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  atEnd(() => server.close().closeAllConnections());
  network = {
    resolve: async (host) => NAMES[host] ?? [],
    dial(address, port) {
      dialled.push(`${address}:${port}`);
      return connect((server.address() as AddressInfo).port, '127.0.0.1');
    },
    timeoutMs: 60_000,
    ca: readFileSync(authority.ca, 'utf8'),
  };
});
beforeEach(() => {
  dialled = [];
});

const read = async (location: string, changes: Partial<Network> = {}, signal?: AbortSignal) =>
  (
    await readSources(
      '.',
      [{ kind: 'https', location: new URL(location, 'https://docs.test').href }],
      { ...network, ...changes },
      signal,
    )
  )[0]?.source;

test('a page is reduced to its text, and an excerpt is cut at 6000 characters', async () => {
  expect(await read('/page')).toMatchObject({
    id: 'S1',
    status: 'captured',
    excerpt: 'Café tables\n\nBook here & now.',
    truncated: false,
  });
  expect(await read('/long')).toMatchObject({ excerpt: '🙂'.repeat(6000), truncated: true });
});

test('three redirects are followed, each to the address that was checked', async () => {
  expect(await read('/3')).toMatchObject({ excerpt: '{"free":3}', final_url: 'https://docs.test/json' });
  expect(dialled).toEqual(Array(4).fill(`${PUBLIC}:443`));
});

test.each([
  ['/4', 'more than 3 times'],
  ['/to-inner', 'inner.test has an address that is not public'],
  ['/to-plain', 'not HTTPS on port 443'],
  ['/to-port', 'not HTTPS on port 443'],
  ['/to-login', 'holds credentials'],
  ['https://mixed.test/json', 'not public'],
  ['https://[::1]/json', 'not public'],
  ['https://2130706433/json', 'not public'],
  ['https://wrong.test/json', 'altnames'],
  ['/none', 'status 404'],
  ['/gzip', 'compressed'],
  ['/pdf', 'not text'],
  ['/latin', 'not UTF-8'],
  ['/huge', '512 KiB'],
  ['/cut', /aborted|hang up/],
])('%s is unavailable', async (location, reason) => {
  expect(await read(location)).toMatchObject({
    status: 'unavailable',
    reason: expect.stringMatching(reason),
  });
  expect(dialled.filter((target) => target !== `${PUBLIC}:443`)).toEqual([]);
});

test('a certificate from an unknown authority is refused, and a name that changes its answer is checked again', async () => {
  expect(await read('/json', { ca: undefined })).toMatchObject({
    status: 'unavailable',
    reason: expect.stringContaining('certificate'),
  });
  const answers = [[PUBLIC], ['127.0.0.1']];
  expect(await read('/1', { resolve: async () => answers.shift() ?? [] })).toMatchObject({
    reason: expect.stringContaining('not public'),
  });
});

test('a source that never ends is given up, or cancelled, and its connection is closed', async () => {
  expect(await read('/hang', { timeoutMs: 200 })).toMatchObject({ reason: 'it took more than 0.2 s' });
  expect(await read('/json', { timeoutMs: 50, resolve: () => new Promise(() => {}) })).toMatchObject({
    status: 'unavailable',
  });
  await until('the connection closes', () => hanging === 0);
  const cancel = new AbortController();
  const reading = read('/hang', {}, cancel.signal);
  await until('the request arrives', () => hanging === 1);
  cancel.abort();
  expect(await reading).toMatchObject({ status: 'unavailable' });
  await until('the connection closes', () => hanging === 0);
});

test('only public addresses and plain HTTPS URLs are allowed', () => {
  const others = [
    '0.0.0.0',
    '100.64.0.1',
    '169.254.1.1',
    '172.16.0.1',
    '192.0.2.1',
    '198.18.0.1',
    '224.0.0.1',
    '255.255.255.255',
  ];
  const six = [
    '::',
    'fc00::1',
    'fe80::1',
    '::ffff:10.0.0.1',
    '::10.0.0.1',
    '64:ff9b::a00:1',
    '2002:a00:1::',
    '2001:db8::1',
    'name',
  ];
  expect([...others, ...six, PUBLIC, '2606:4700::1'].filter(isPublicAddress)).toEqual([
    PUBLIC,
    '2606:4700::1',
  ]);
  for (const location of [
    'http://docs.test/',
    'https://docs.test:444/',
    'https://a:b@docs.test/',
    'file:///notes.md',
    'docs.test',
  ])
    expect(() => parseSelection({ sources: [{ kind: 'https', location }] })).toThrow();
});
