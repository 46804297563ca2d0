import { createHmac } from 'node:crypto';
import { precondition } from '../errors';
import { numberAt, textAt, tryParseJson } from '../json';
import { isSameSecret } from '../secrets';

const VALID_MS = 600_000;

interface Grant {
  route: string;
  cycle: string;
  nonce: string | undefined;
}

const signatureOf = (key: Uint8Array, body: string) =>
  createHmac('sha256', key).update(body).digest('base64url');

export function signToken(key: Uint8Array, grant: Grant, now: number): string {
  const body = Buffer.from(JSON.stringify({ ...grant, exp: now + VALID_MS })).toString('base64url');
  return `${body}.${signatureOf(key, body)}`;
}

/** Refuses a token unless it grants exactly this. */
export function checkToken(key: Uint8Array, token: string, wanted: Grant, now: number): void {
  const refuse = (why: string) =>
    precondition(
      `the token ${why}; copy it exactly from the latest answer of foundry_orchestrate, or call that again`,
    );
  const body = token.slice(0, Math.max(0, token.indexOf('.')));
  if (!isSameSecret(token, `${body}.${signatureOf(key, body)}`)) throw refuse('has a bad signature');
  const grant = tryParseJson(Buffer.from(body, 'base64url').toString());
  if (textAt(grant, 'route') !== wanted.route || textAt(grant, 'cycle') !== wanted.cycle)
    throw refuse('is for another stage or cycle');
  if ((numberAt(grant, 'exp') ?? 0) <= now) throw refuse('has expired');
  if (textAt(grant, 'nonce') !== wanted.nonce) throw refuse('was used already, or replaced');
}

export const withoutTokens = (text: string) => text.replace(/eyJyb3V0ZS[\w-]+\.[\w-]+/g, '[token]');
