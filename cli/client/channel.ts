import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { type Channel, ChannelCredentials, createChannel } from 'nice-grpc';
import type { Environment } from '#domain/processes/environment';
import { daemonTlsFault } from '#domain/tls';
import { messageSizeOptions } from '#domain/transport';
import { handshakeError, hostOf } from '#host/tls/client';
import { readAuthority } from '#host/tls/credential-files';

export interface DaemonChannel {
  channel: Channel;
  /** gRPC reports a fault of TLS as it does a daemon that is down. A handshake of our own tells them apart. */
  tlsFault(): Promise<string | undefined>;
}

export function openChannel(address: URL, env: Environment): DaemonChannel {
  const secure = address.protocol === 'https:';
  const host = hostOf(address);
  const ca = secure ? readAuthority(env, 'FOUNDRY_TLS_CA') : undefined;
  const credentials = secure
    ? ChannelCredentials.createSsl(ca === undefined ? null : Buffer.from(ca), null, null, {
        rejectUnauthorized: true,
        checkServerIdentity: (_name, certificate) => checkServerIdentity(host, certificate),
      })
    : undefined;
  const channel = createChannel(address.origin, credentials, {
    ...messageSizeOptions(env),
    // gRPC would send an IP address as the server's name, which TLS forbids. `host` is still what is verified.
    ...(secure && isIP(host) !== 0 && { 'grpc.ssl_target_name_override': 'foundryd' }),
    // A proxy that is set for the web would be handed the token, and could not reach the daemon anyway.
    'grpc.enable_http_proxy': 0,
    'grpc.enable_channelz': 0,
    'grpc.initial_reconnect_backoff_ms': 200,
    'grpc.max_reconnect_backoff_ms': 1000,
  });
  return { channel, tlsFault: async () => daemonTlsFault(address, await handshakeError(address, ca)) };
}
