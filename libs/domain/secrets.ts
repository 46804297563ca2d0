import { timingSafeEqual } from 'node:crypto';
import { sha256 } from './ids';
import type { Environment } from './processes/environment';

export type Redact = (text: string) => string;

const HIDDEN = '[redacted]';
const SECRET_NAME = /SECRET|(TOKEN|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY|_KEY|_PAT|_PASS)$/i;
/** A variable such as FOUNDRY_TLS_KEY names a file. A key in base64 may begin with a slash, but has no dot. */
const FILE_NAME = /^[.~]?\/.*\./;
/** Anything shorter would also match ordinary words. */
const SHORTEST_SECRET = 8;
/** A password in a URL, or a token that stands in the place of an HTTP user's name. */
const URL_LOGIN =
  /(:\/\/[^\s/:@"\\]{0,200}:)([^\s/"\\]{1,500})(?=@(?!sha256:))|(https?:\/\/)[\w-]{20,500}(?=@)/g;

function secretsIn(env: Environment): string[] {
  return Object.entries(env).flatMap(([name, value = '']) => [
    // Output is often read line by line, and a key in PEM has many.
    ...(SECRET_NAME.test(name) && !FILE_NAME.test(value)
      ? [value, ...value.split('\n').filter((line) => line.length > 20)].map((part) => part.trim())
      : []),
    ...passwordsIn(value).flatMap((password) => [password, decoded(password)]),
  ]);
}

/** One such as `postgres`, which the rest of its URL repeats, is an ordinary word and is hidden only in URLs. */
function passwordsIn(url: string): string[] {
  const given = [...url.matchAll(URL_LOGIN)].flatMap(([, , password]) => password ?? []);
  const inQuery = [...url.matchAll(/[?&]password=([^&]+)/g)].flatMap(([, password]) => password ?? []);
  return [...given, ...inQuery].filter((password) => url.split(password).length === 2);
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Hides the secrets of an environment, any `others`, and logins in URLs. A line of JSON stays valid. */
export function redactor(env: Environment, others: () => readonly string[] = () => []): Redact {
  const fromEnvironment = secretsIn(env);
  return (text) =>
    [...fromEnvironment, ...others()]
      .filter((secret) => secret.length >= SHORTEST_SECRET)
      .flatMap((secret) => [JSON.stringify(secret).slice(1, -1), secret])
      .sort((a, b) => b.length - a.length)
      .reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text)
      .replace(URL_LOGIN, `$1$3${HIDDEN}`);
}

/** Hashing gives both sides one length, which the constant-time comparison needs. */
export const isSameSecret = (given: string, expected: string) =>
  timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(expected)));
