import { createHmac } from 'node:crypto';
import { isSameSecret } from '../secrets';

export const SIGN_IN_MS = 10 * 60_000;
export const SESSION_MS = 30 * 86_400_000;

export const bearerOf = (authorization = '') => /^Bearer +(.+)$/i.exec(authorization)?.[1];

const signed = (token: string, text: string) => createHmac('sha256', token).update(text).digest('base64url');

/** A browser shares cookies between the ports of a host, so each home's has its own name. */
export const cookieName = (token: string) => `foundry_${signed(token, 'cookie name').slice(0, 8)}`;

/** It does not give the token away, outlasts a restart, and ends when the token changes. */
export const sessionValue = (token: string, expiresAt: number) =>
  `${expiresAt}.${signed(token, `session ${expiresAt}`)}`;

export function hasSession(cookies: string, token: string, now: number): boolean {
  const start = `${cookieName(token)}=`;
  return cookies.split(/;\s*/).some((cookie) => {
    const value = cookie.startsWith(start) ? cookie.slice(start.length) : '';
    const expiresAt = Number.parseInt(value, 10);
    return expiresAt > now && isSameSecret(value, sessionValue(token, expiresAt));
  });
}

/** Another site can point a name of its own at this machine, but not an address, and not one of `names`. */
export function isKnownHost(header: string, names: readonly string[]): boolean {
  const host = /^(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?$/i.exec(header)?.[1]?.toLowerCase();
  return host !== undefined && (/^(\[.*|\d+(\.\d+){3}|localhost)$/.test(host) || names.includes(host));
}

interface Asking {
  method: string;
  origin?: string;
  byCookie: boolean;
}

/** A browser sends its cookie with any site's request, and says whose it is. */
export function isOwnOrigin({ method, origin, byCookie }: Asking, origins: readonly string[]): boolean {
  return origin === undefined ? !byCookie || method === 'GET' || method === 'HEAD' : origins.includes(origin);
}
