import { isIP } from 'node:net';
import { connect } from 'node:tls';

const HANDSHAKE_TIMEOUT_MS = 2000;

export const hostOf = (address: URL) => address.hostname.replace(/^\[|\]$/g, '');

/** Verification is asked for by name, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn it off. */
export function verifiedTls(host: string, ca: string | undefined) {
  return { ca, rejectUnauthorized: true, servername: isIP(host) ? undefined : host };
}

/** Shakes hands, sends nothing, and gives the error if there was one. */
export function handshakeError(address: URL, ca: string | undefined): Promise<unknown> {
  const host = hostOf(address);
  const port = Number(address.port) || (address.protocol === 'https:' ? 443 : 80);
  return new Promise((resolve) => {
    const socket = connect({ host, port, ALPNProtocols: ['h2'], ...verifiedTls(host, ca) });
    const finish = (error?: unknown) => {
      clearTimeout(timer);
      socket.destroy();
      resolve(error);
    };
    const timer = setTimeout(finish, HANDSHAKE_TIMEOUT_MS, new Error('the handshake timed out'));
    socket.once('secureConnect', () => finish()).on('error', finish);
  });
}
