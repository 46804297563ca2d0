import { invalid } from './errors';
import { type Environment, numberSetting } from './processes/environment';
import { servesTls } from './tls';

const DEFAULT_LISTEN_ADDRESS = '127.0.0.1:50051';
const DEFAULT_HTTP_ADDRESS = '127.0.0.1:50052';
export const DEFAULT_DAEMON_ADDRESS = `http://${DEFAULT_LISTEN_ADDRESS}`;

/** Response metadata: where a Watch begins, and the mark of an error that the daemon itself raised. */
export const CURSOR_HEADER = 'foundry-cursor';
export const DAEMON_ERROR_TRAILER = 'foundry-error';

export const isLoopback = (host: string) => /^(localhost|127\.\d+\.\d+\.\d+|\[?::1\]?)$/.test(host);

export interface ListenAddress {
  address: string;
  host: string;
  port: number;
  /** False for the default. */
  chosen: boolean;
}

export const listenAddress = (env: Environment) =>
  addressIn(env, 'FOUNDRYD_LISTEN_ADDR', DEFAULT_LISTEN_ADDRESS);
export const httpAddress = (env: Environment) => addressIn(env, 'FOUNDRY_HTTP_ADDR', DEFAULT_HTTP_ADDRESS);

function addressIn(env: Environment, variable: string, fallback: string): ListenAddress {
  const given = env[variable]?.trim();
  const address = given || fallback;
  const [, host, port] = /^(\[[\da-f:.]+\]|[\w.-]+):(\d{1,5})$/i.exec(address) ?? [];
  if (host === undefined || Number(port) > 65_535)
    throw invalid(`${variable} "${address}" is not an address; write it like ${fallback}`);
  return { address, host: host.replace(/^\[|\]$/g, ''), port: Number(port), chosen: Boolean(given) };
}

/** Where people reach the dashboard, if that is not where it listens. */
export function publicUrl(env: Environment): URL | undefined {
  const given = env.FOUNDRY_HTTP_URL?.trim();
  if (!given) return undefined;
  if (/^https?:\/\/[^/@?#]+\/?$/i.test(given) && URL.canParse(given)) return new URL(given);
  throw invalid('FOUNDRY_HTTP_URL is not an origin; write it like https://foundry.example.com, with no path');
}

/** Nothing, if the port is left to the system and `boundPort` does not tell it. */
export function dashboardUrl(env: Environment, boundPort?: number): string | undefined {
  const { host, port } = httpAddress(env);
  const name = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host.includes(':') ? `[${host}]` : host;
  const own =
    (boundPort ?? port) > 0
      ? `${servesTls(env) ? 'https' : 'http'}://${name}:${boundPort ?? port}`
      : undefined;
  return publicUrl(env)?.origin ?? own;
}

/** An address with no scheme is http. */
export function daemonUrl(address: string): URL {
  const url = address.includes('://') ? address : `http://${address}`;
  if (/^https?:\/\/(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?\/?$/i.test(url) && URL.canParse(url)) return new URL(url);
  // Whatever stands before an @ may be a password.
  const shown = address.replace(/^(\w+:\/\/)?.*@/s, '$1…@');
  throw invalid(`"${shown}" is not a daemon address; write it like ${DEFAULT_DAEMON_ADDRESS}`);
}

export function requiresToken(env: Environment): boolean {
  const mode = env.FOUNDRY_AUTH?.trim().toLowerCase() || 'token';
  if (mode === 'token') return true;
  if (mode !== 'none') throw invalid(`FOUNDRY_AUTH is "${mode}"; use token or none`);
  if (isLoopback(listenAddress(env).host)) return false;
  throw invalid('FOUNDRY_AUTH=none is accepted on loopback only; unset it, or listen on 127.0.0.1');
}

export function messageSizeOptions(env: Environment) {
  const mebibytes = Math.floor(numberSetting(env.FOUNDRY_GRPC_MAX_MESSAGE_MIB, 0)) || 64;
  const bytes = Math.min(mebibytes, 2047) * 1024 * 1024;
  return { 'grpc.max_receive_message_length': bytes, 'grpc.max_send_message_length': bytes };
}
