import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { atEnd } from './scratch';

/** An HTTP server on loopback, or on a socket file. It also serves as a proxy that answers for every host. */
export async function startServer(
  respond: RequestListener = (_request, response) => response.end('ok'),
  socket?: string,
) {
  const urls: string[] = [];
  const server = createServer((request, response) => {
    urls.push(request.url ?? '');
    respond(request, response);
  });
  await once(socket ? server.listen(socket) : server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://127.0.0.1:${port}`, urls };
}

/** A program that succeeds if it gets a 200: from a URL through the proxy, or from a port or a socket file directly. */
export const GET = `#!/usr/bin/env node
const [target] = process.argv.slice(2);
const proxy = target.startsWith('http') && new URL(process.env.HTTP_PROXY);
const login = proxy && btoa(decodeURIComponent(proxy.username + ':' + proxy.password));
const options = proxy
  ? { host: '127.0.0.1', port: proxy.port, path: target, headers: { host: new URL(target).host, 'proxy-authorization': 'Basic ' + login } }
  : target.startsWith('/') ? { socketPath: target } : { host: '127.0.0.1', port: target };
require('node:http').get(options, ({ statusCode }) => process.exit(statusCode === 200 ? 0 : 1)).on('error', () => process.exit(1));
`;
