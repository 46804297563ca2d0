import { readFileSync } from 'node:fs';
import { createServer, ServerCredentials } from 'nice-grpc';
import { HealthDefinition, HealthServiceImpl, HealthState } from 'nice-grpc-server-health';
import { ServerReflection, ServerReflectionService } from 'nice-grpc-server-reflection';
import { messageOf, precondition } from '#domain/errors';
import { listenAddress, messageSizeOptions } from '#domain/transport';
import { builtFile } from '#host/programs';
import { readServerIdentity } from '#host/tls/credential-files';
import { seedSentinels } from '#operations/sentinels/sentinels';
import type { RunningService, ServiceContext } from '#operations/service';
import { FoundryExtensionsDefinition } from '#proto/extensions';
import { FoundryDefinition } from '#proto/foundry';
import { CurrentToken } from '#stores/current-token';
import { eventHandlers } from './events/handlers';
import { fileHandlers } from './file-handlers';
import { Gate } from './http/gate';
import { signInHandler } from './http/handlers';
import { startHttp } from './http/listener';
import { routes } from './http/routes';
import { requireToken, translateErrors } from './middleware';
import { statusHandler } from './runs/handlers';

const SHUTDOWN_WAIT_MS = 1000;

export async function startApi(context: ServiceContext): Promise<RunningService> {
  const { env, home, wakeups, logger } = context;
  const { address } = listenAddress(env);
  const identity = readServerIdentity(env);
  const server = createServer(messageSizeOptions(env));

  const health = HealthState();
  const reportHealth = () => {
    for (const service of ['', FoundryDefinition.fullName])
      health.setStatus(wakeups.redisIsUp ? 'healthy' : 'unhealthy', service);
  };
  wakeups.onRedisChange(reportHealth);
  await wakeups.firstContact();
  reportHealth();
  server.add(HealthDefinition, HealthServiceImpl(health));

  // Until the port is ours, nothing is written and no token is known.
  const token = new CurrentToken(home, env, logger);
  const guarded = server.with(translateErrors(logger)).with(requireToken(env, token));
  const handlers = { ...fileHandlers(context), ...eventHandlers(context), ...statusHandler(context) };
  const gate = new Gate(env, token);
  let httpPort: number | undefined;
  guarded.add(FoundryDefinition, handlers);
  // Not among the calls of HTTP, so that a browser's session cannot renew itself.
  guarded.add(FoundryExtensionsDefinition, { ...handlers, ...signInHandler(context, gate, () => httpPort) });
  const services = [FoundryDefinition, FoundryExtensionsDefinition, HealthDefinition].map(
    ({ fullName }) => fullName,
  );
  guarded.add(ServerReflectionService, ServerReflection(readFileSync(builtFile('foundry.binpb')), services));

  const credentials =
    identity &&
    ServerCredentials.createSsl(null, [
      { cert_chain: Buffer.from(identity.cert), private_key: Buffer.from(identity.key) },
    ]);
  const port = await server.listen(address, credentials).catch((error: unknown) => {
    throw precondition(
      `cannot listen on ${address} (${messageOf(error)}); free it, or set FOUNDRYD_LISTEN_ADDR`,
    );
  });
  const http = await startHttp(context, identity, routes(context, gate, handlers));
  httpPort = http.port;
  token.start();
  context.settings.seedProviders();
  await seedSentinels(context);
  try {
    // This first reading is what the registry falls back on if its file is spoilt later.
    context.registry.list();
  } catch (error) {
    logger.warn({}, messageOf(error));
  }
  logger.info({ address, port, tls: identity !== undefined }, 'listening');

  return {
    async stop() {
      token.stop();
      await http.stop();
      // Watch streams never end by themselves. Their clients come back with a cursor.
      const timer = setTimeout(() => server.forceShutdown(), SHUTDOWN_WAIT_MS);
      await Promise.race([
        server.shutdown(),
        new Promise((resolve) => setTimeout(resolve, SHUTDOWN_WAIT_MS)),
      ]);
      clearTimeout(timer);
    },
  };
}
