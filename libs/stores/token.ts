import { precondition } from '#domain/errors';
import { randomHex } from '#domain/ids';
import type { Environment } from '#domain/processes/environment';
import { createFile, readIfPresent } from './files/atomic';
import type { Home } from './home';

export function readToken(home: Home, env: Environment): string | undefined {
  return env.FOUNDRY_TOKEN?.trim() || readIfPresent(home.token)?.toString().trim() || undefined;
}

export function ensureToken(home: Home, env: Environment): string {
  if (readToken(home, env) === undefined) createFile(home.token, `${randomHex(64)}\n`);
  const token = readToken(home, env);
  if (token === undefined)
    throw precondition(`${home.token} is empty; delete it, and Foundry will write a new token`);
  return token;
}
