import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { messageOf, precondition } from '#domain/errors';
import { httpAddress } from '#domain/transport';
import type { ServerIdentity } from '#host/tls/credential-files';
import type { RunningService, ServiceContext } from '#operations/service';

/** `port` is unset if it could not listen. */
export async function startHttp(
  context: ServiceContext,
  identity: ServerIdentity | undefined,
  listener: RequestListener,
): Promise<RunningService & { port?: number }> {
  const { env, logger } = context;
  const { address, host, port, chosen } = httpAddress(env);
  const server = identity ? createSecureServer(identity, listener) : createServer(listener);
  try {
    await once(server.listen(port, host), 'listening');
    server.on('error', (err) => logger.error({ err }, 'an HTTP connection could not be accepted'));
    const bound = server.address() as AddressInfo;
    logger.info({ address, port: bound.port, tls: identity !== undefined }, 'listening for HTTP');
  } catch (error) {
    const problem = `cannot serve HTTP on ${address} (${messageOf(error)}); free it, or set FOUNDRY_HTTP_ADDR`;
    if (chosen) throw precondition(problem);
    // A second home on this machine finds the default taken, and does its work without HTTP.
    logger.warn({}, problem);
  }
  return {
    port: (server.address() as AddressInfo | null)?.port,
    async stop() {
      server.close().closeAllConnections();
    },
  };
}
