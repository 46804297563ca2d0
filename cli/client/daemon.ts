import { ClientError, type ClientMiddleware, createClientFactory, Metadata, Status } from 'nice-grpc';
import { invalid, precondition } from '#domain/errors';
import type { Environment } from '#domain/processes/environment';
import { DAEMON_ERROR_TRAILER, DEFAULT_DAEMON_ADDRESS, daemonUrl } from '#domain/transport';
import { type FoundryExtensionsClient, FoundryExtensionsDefinition } from '#proto/extensions';
import { type FoundryClient, FoundryDefinition } from '#proto/foundry';
import { resolveHome } from '#stores/home';
import { readToken } from '#stores/token';
import { type DaemonChannel, openChannel } from './channel';
import { DaemonUnreachable } from './unreachable';

const CALL_TIMEOUT_MS = 60_000;

export interface Daemon {
  foundry: FoundryClient;
  extensions: FoundryExtensionsClient;
  close(): void;
}

export function connect(givenAddress: string | undefined, env: Environment): Daemon {
  const address = givenAddress || env.FOUNDRY_DAEMON_ADDR || DEFAULT_DAEMON_ADDRESS;
  const url = daemonUrl(address);
  const token = readToken(resolveHome(env), env);
  if (token !== undefined && !/^[ -~]+$/.test(token))
    throw invalid('the token holds characters that no token has; check FOUNDRY_TOKEN');
  const { channel, tlsFault } = openChannel(url, env);
  const factory = createClientFactory().use(callMiddleware(address, token, tlsFault));
  return {
    foundry: factory.create(FoundryDefinition, channel),
    extensions: factory.create(FoundryExtensionsDefinition, channel),
    close: () => channel.close(),
  };
}

/** Adds the token and a deadline, and words every failure for a person. */
function callMiddleware(
  address: string,
  token: string | undefined,
  tlsFault: DaemonChannel['tlsFault'],
): ClientMiddleware {
  return async function* (call, options) {
    let answered = false;
    const deadline = call.responseStream ? undefined : AbortSignal.timeout(CALL_TIMEOUT_MS);
    try {
      return yield* call.next(call.request, {
        ...options,
        signal: options.signal ?? deadline,
        metadata: Metadata(token === undefined ? {} : { authorization: `Bearer ${token}` }),
        onTrailer: (trailer) => {
          answered = trailer.has(DAEMON_ERROR_TRAILER);
        },
      });
    } catch (error) {
      const dropped =
        error instanceof ClientError &&
        !answered &&
        [Status.UNAVAILABLE, Status.CANCELLED].includes(error.code);
      const fault = dropped ? await tlsFault() : undefined;
      if (fault) throw precondition(fault);
      if (dropped || deadline?.aborted) {
        throw new DaemonUnreachable(
          `foundryd is not reachable at ${address}; start the daemon with \`foundry up --detach\``,
        );
      }
      throw error instanceof ClientError
        ? new Error(`daemon error: ${Status[error.code]} — ${error.details}`, { cause: error })
        : error;
    }
  };
}
