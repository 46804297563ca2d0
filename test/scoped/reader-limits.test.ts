import { readFileSync } from 'node:fs';
import http, { type RequestListener } from 'node:http';
import https from 'node:https';
import { type AddressInfo, connect, type Socket } from 'node:net';
import { describe, expect, jest, test } from '@jest/globals';
import { sha256 } from '#domain/ids';
import { parseSelection } from '#domain/scoped/preparation/sources';
import { readSources } from '#host/scoped/preparation/capture';
import type { Network } from '#host/scoped/preparation/https-reader';
import { TestAuthority } from '#test/certificates';
import { atEnd } from '#test/scratch';
import { until } from '#test/wait';

// Only ever compared: the dialler below connects to the test's own server, whatever address it is given.
const PUBLIC = '93.184.216.34';
const OTHER_PUBLIC = '93.184.216.35';
const LIMIT = 512 * 1024;
const TEXT = { 'content-type': 'text/plain' };

const authority = new TestAuthority('sources');
const trusted = authority.issue('site', { hosts: 'DNS:docs.test' });

async function site(answer: RequestListener, { cert, key } = trusted) {
  const server = https.createServer({ cert: readFileSync(cert), key: readFileSync(key) }, answer);
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  atEnd(() => server.close().closeAllConnections());
  const dialled: string[] = [];
  const sockets: Socket[] = [];
  const network: Network = {
    resolve: async () => [PUBLIC],
    dial: (address) => {
      const socket = connect((server.address() as AddressInfo).port, '127.0.0.1');
      dialled.push(address);
      sockets.push(socket);
      return socket;
    },
    ca: readFileSync(authority.ca, 'utf8'),
    timeoutMs: 60_000,
  };
  const read = async (location = 'https://docs.test/', other: Partial<Network> = {}) => {
    const selection = parseSelection({ sources: [{ kind: 'https', location }] });
    return (await readSources('.', selection, { ...network, ...other }))[0]?.source;
  };
  const closed = () => until('every connection is closed', () => sockets.every((each) => each.destroyed));
  return { dialled, read, closed };
}

const serving =
  (body: string | Buffer, headers: Record<string, string> = TEXT, status = 200): RequestListener =>
  (_request, response) =>
    response.writeHead(status, headers).end(body);
const unavailable = (reason: string) => ({ status: 'unavailable', reason: expect.stringContaining(reason) });

describe('a public page', () => {
  test('is asked for plainly, at the address that was checked', async () => {
    const { read, dialled, closed } = await site((request, response) =>
      response
        .writeHead(200, { 'content-type': 'application/json' })
        .end(JSON.stringify([request.url, request.headers])),
    );
    const resolve = jest.fn(async () => [PUBLIC, OTHER_PUBLIC]);
    const source = await read('https://docs.test/a?b=c#d', { resolve });
    if (source?.status !== 'captured') throw new Error(source?.reason);
    expect(JSON.parse(source.excerpt)).toMatchObject([
      '/a?b=c',
      { host: 'docs.test', 'accept-encoding': 'identity' },
    ]);
    expect(source).toMatchObject({ id: 'S1', sha256: sha256(source.excerpt), truncated: false });
    expect(resolve).toHaveBeenCalledTimes(1);
    expect(dialled).toEqual([PUBLIC]);
    await closed();
  });

  test('is reduced from HTML to the words that it shows', async () => {
    const html = `<style>p{}</style><h1>Book a table</h1><script>track()</script>
      <p>Guests <a href="/x">give up</a> &amp; leave.</p><table><tr><td>one</td><td>two</td></tr></table>
      <dl><dt>three</dt><dd>four</dd></dl><blockquote>five<br>six</blockquote>`;
    const source = await (await site(serving(html, { 'content-type': 'Text/HTML; charset=utf-8' }))).read();
    expect(source).toMatchObject({
      sha256: sha256(html),
      excerpt: expect.stringMatching(
        /^Book a table\s+Guests give up & leave\.\s+one\s+two\s+three\s+four\s+five\s+six$/,
      ),
    });
  });

  test('is read however deeply its HTML nests', async () => {
    const html = `<p>On the surface.</p>${'<div>'.repeat(20_000)}`;
    const source = await (await site(serving(html, { 'content-type': 'text/html' }))).read();
    expect(source).toMatchObject({ excerpt: expect.stringContaining('On the surface.') });
  });

  test('may fill the limit, and keeps its first 6000 characters', async () => {
    const { read } = await site(serving('😀'.repeat(LIMIT / 4)));
    expect(await read()).toMatchObject({ bytes: LIMIT, excerpt: '😀'.repeat(6000), truncated: true });
  });

  test.each<[string, RequestListener]>([
    ['status 206', serving('part', TEXT, 206)],
    ['status 302', serving('to nowhere', TEXT, 302)],
    ['not text', serving('words', {})],
    ['no text', serving('<script>render()</script>', { 'content-type': 'text/html' })],
    [
      '512 KiB',
      (_, response) => response.writeHead(200, { ...TEXT, 'content-length': LIMIT + 1 }).write('a'),
    ],
    ['512 KiB', (_, response) => response.writeHead(200, TEXT).write('a'.repeat(LIMIT + 1))],
    ['no URL', serving('', { location: 'https://[' }, 301)],
  ])('is unavailable with "%s"', async (reason, answer) => {
    const { read, dialled, closed } = await site(answer);
    expect(await read()).toMatchObject(unavailable(reason));
    expect(dialled).toHaveLength(1);
    await closed();
  });
});

describe('the connection', () => {
  test('needs a current certificate for the name, from a trusted authority', async () => {
    const { read } = await site(serving('words'));
    expect(await read('https://third.test/')).toMatchObject(unavailable('altnames'));
    expect(await read(`https://${PUBLIC}/`)).toMatchObject(unavailable('altnames'));
    expect(await read(undefined, { ca: undefined })).toMatchObject(unavailable('certificate'));
    const expired = await site(
      serving('words'),
      authority.issue('old', { hosts: 'DNS:docs.test', days: -1 }),
    );
    expect(await expired.read()).toMatchObject(unavailable('expired'));
  });

  test('bypasses the global agent, where Node applies proxy variables', async () => {
    const { read, dialled } = await site(serving('direct'));
    const spies = [http, https].map(({ Agent }) =>
      jest.spyOn(Agent.prototype, 'createConnection').mockImplementation(() => {
        throw new Error('an agent was used');
      }),
    );
    expect(await read()).toMatchObject({ excerpt: 'direct' });
    for (const spy of spies) spy.mockRestore();
    expect(dialled).toEqual([PUBLIC]);
  });

  test('gives up on a silent resolver, a silent server and an unfinished body', async () => {
    const { read, closed } = await site((request, response) => {
      if (request.url === '/body') response.writeHead(200, TEXT).write('and then');
    });
    const timeoutMs = 300;
    const sources = await Promise.all([
      read(undefined, { timeoutMs, resolve: () => new Promise(() => {}) }),
      read(undefined, { timeoutMs }),
      read('https://docs.test/body', { timeoutMs }),
    ]);
    expect(sources).toMatchObject(Array(3).fill(unavailable('more than 0.3 s')));
    await closed();
  });
});
