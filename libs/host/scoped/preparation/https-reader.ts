import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { connect as secure } from 'node:tls';
import { isPublicAddress, MOST_SOURCE_BYTES, publicUrl } from '#domain/scoped/preparation/sources';
import { hostOf, verifiedTls } from '../../tls/client';

const MOST_REDIRECTS = 3;
const REDIRECTS = [301, 302, 303, 307, 308];
const TYPES = ['text/plain', 'text/markdown', 'text/x-markdown', 'text/html', 'application/json'];

/** How the reader reaches the world. */
export interface Network {
  resolve(host: string): Promise<string[]>;
  dial(address: string, port: number): Socket;
  /** For a whole source, with its redirects. */
  timeoutMs: number;
  /** The authorities to trust, in place of Node's. */
  ca?: string;
}

export const INTERNET: Network = {
  resolve: async (host) => (await lookup(host, { all: true })).map(({ address }) => address),
  dial: (host, port) => connect({ host, port }),
  timeoutMs: 15_000,
};

/** Reads one public page. It sends no cookie or login, and uses no proxy. */
export async function readHttps(
  location: string,
  network: Network,
  cancel?: AbortSignal,
): Promise<{ bytes: Buffer; type: string; url: string }> {
  const ending = new AbortController();
  const timer = setTimeout(
    () => ending.abort(new Error(`it took more than ${network.timeoutMs / 1000} s`)),
    network.timeoutMs,
  );
  const signal = AbortSignal.any([ending.signal, ...(cancel ? [cancel] : [])]);
  try {
    signal.throwIfAborted();
    const aborted = once(signal, 'abort').then(() => Promise.reject(signal.reason));
    return await Promise.race([follow(publicUrl(location), network, signal), aborted]);
  } catch (error) {
    // An aborted request has an error of its own, which does not say why.
    throw signal.aborted ? signal.reason : error;
  } finally {
    clearTimeout(timer);
    // This closes every connection that is still open.
    ending.abort();
  }
}

async function follow(first: URL, network: Network, signal: AbortSignal) {
  let url = first;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const response = await get(url, network, signal);
    const { statusCode = 0, headers } = response;
    if (!REDIRECTS.includes(statusCode) || headers.location === undefined)
      return { ...(await bodyOf(response)), url: url.href };
    url = publicUrl(headers.location, url);
  }
  throw new Error(`it redirects more than ${MOST_REDIRECTS} times`);
}

/** The name is resolved once, and the connection goes to an address that was checked. */
async function get(url: URL, network: Network, signal: AbortSignal): Promise<IncomingMessage> {
  const host = hostOf(url);
  const addresses = isIP(host) ? [host] : await network.resolve(host);
  // A machine with no IPv6 route is commoner than one with no IPv4 route.
  const address = addresses.find((each) => isIP(each) === 4) ?? addresses[0];
  if (address === undefined || !addresses.every(isPublicAddress))
    throw new Error(`${host} has an address that is not public`);
  signal.throwIfAborted();
  const createConnection = () =>
    secure({ socket: network.dial(address, 443), host, ...verifiedTls(host, network.ca) });
  const headers = {
    host: url.host,
    accept: TYPES.join(', '),
    'accept-encoding': 'identity',
    'user-agent': 'foundry',
  };
  return new Promise((resolve, reject) => {
    request({ createConnection, path: url.pathname + url.search, headers, signal }, (response) =>
      resolve(response.on('error', reject)),
    )
      .on('error', reject)
      .end();
  });
}

async function bodyOf(response: IncomingMessage): Promise<{ bytes: Buffer; type: string }> {
  const { statusCode, headers } = response;
  const type = headers['content-type']?.split(';')[0]?.trim().toLowerCase() ?? 'none';
  if (statusCode !== 200) throw new Error(`it answered with status ${statusCode}`);
  if ((headers['content-encoding'] ?? 'identity').toLowerCase() !== 'identity')
    throw new Error('it is compressed');
  if (!TYPES.includes(type)) throw new Error('it is not text, Markdown, HTML or JSON');
  const oversized = new Error('it is larger than 512 KiB');
  if (Number(headers['content-length']) > MOST_SOURCE_BYTES) throw oversized;
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of response) {
    length += chunk.length;
    if (length > MOST_SOURCE_BYTES) throw oversized;
    chunks.push(chunk);
  }
  return { bytes: Buffer.concat(chunks), type };
}
