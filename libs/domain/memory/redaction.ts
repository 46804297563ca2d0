import { invalid } from '../errors';
import { isObject } from '../json';

const SECRET_NAME =
  '(?:password|passwd|secret|secret[_ -]?(?:access[_ -]?)?key|api[_ -]?key|access[_ -]?token)(?:_(?:token|key|prod|production|staging|live|dev|test|\\d+))?';
/** These name a secret or its type, or stand where one was, without giving it away. */
const PLACEHOLDER = String.raw`(?:\[redacted|\$\{\w+\}|\$[A-Z]+_\w+|(?:process|os|env|config|settings|options|this|self|req)\.\w|\*{3,}(?!\S)|(?:string|number|boolean|undefined|required|optional|expected)(?![\w!@#$%-]))`;

const SECRETS: [what: string, pattern: RegExp][] = [
  [
    'a private key',
    /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:[\s\S]*?-----END [^\n]*|[\s\S]*)/g,
  ],
  ['an API key', /(?<![A-Za-z0-9])sk-[\w-]{16,}/g],
  ['an AWS key id', /(?<![A-Z0-9])(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Z0-9])/g],
  ['a GitHub token', /(?<![A-Za-z0-9])(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})/g],
  ['a Slack token', /(?<![A-Za-z0-9])(?:xox[abeoprs]|xapp)-[\w-]{10,}/g],
  // The lookahead spares prose such as "bearer authentication".
  [
    'a bearer token',
    /\bauthorization["']?: ?["']?bearer {1,9}[\w.~+/=-]{8,}|\bbearer {1,9}(?!oauth)(?:(?=[a-z._~+/-]{0,40}\d)[\w.~+/=-]{8,}|[\w.~+/=-]{24,})/gi,
  ],
  [
    'an assigned password or key',
    new RegExp(
      String.raw`${SECRET_NAME}\\?["'*\x60]{0,2}[ \t]{0,9}(?::=|=>|[:=](?![:=]))[ \t]{0,9}(?!\\?["']?${PLACEHOLDER})(?:"[^"\n]{6,200}"|'[^'\n]{6,200}'|\\?["']?[^\s"']{6,})`,
      'gi',
    ),
  ],
];

/** The numbers that payment processors publish for tests. */
const TEST_CARDS = new Set([
  '4242424242424242',
  '4111111111111111',
  '4012888888881881',
  '4000056655665556',
  '4000000000000002',
  '4000000000009995',
  '4000002500003155',
  '4222222222222',
  '5555555555554444',
  '5105105105105100',
  '5200828282828210',
  '2223003122003222',
  '378282246310005',
  '371449635398431',
  '6011111111111117',
  '6011000990139424',
  '30569309025904',
  '38520000023237',
  '3530111333300000',
  '3566002020360505',
]);

// An address after "git@", or with a file's extension as in "logo@2x.png", is nobody's.
const EMAIL =
  /(?<![\p{L}\p{N}_.%+-])(?!git@)[\p{L}\p{N}_.%+-]{1,64}@(?!\d+\.\d)(?:[\p{L}\p{N}-]{1,63}\.){1,8}(?!(?:png|jpe?g|svg|webp|gif|service|socket)\b)\p{L}{2,24}(?![\p{L}\p{N}])/gu;
const CARD = /(?<![\w-]|\d\.)(?:\d{13,19}|\d{4}([ -])\d{4,6}\1\d{4,5}(?:\1\d{1,4}){0,2})(?!\w|[.-]\w)/g;
const IPV4 = /(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\w|\.\d)/g;
const PHONE =
  /(?<![\w+./-]|\d:|\b(?:lines?|ports?|range|between|bytes|sizes?) )(?:\+[1-9]\d{0,2}(?:[ .-]?\(\d{1,4}\))?(?:[ .-]?\d){6,14}|(?:1[ -])?\(\d{2,5}\)[ .-]?\d{3,4}[ .-]?\d{3,4}|(?:1[.-])?\d{3}([ .-])\d{3}\1\d{4}|0\d{1,4}([ -])\d{3,4}\2\d{3,4}|0\d(?:[ .]\d\d){4}|[2-9]\d\d-\d{4})(?!\w|[.:-]\d| (?:ms|s|px|[kmg]i?b|bytes|lines|rows|tokens)\b)/gi;

const digitsOf = (text: string) => text.replace(/\D/g, '');

function isCard(digits: string): boolean {
  const sum = [...digits].reverse().reduce((total, digit, index) => {
    const weighted = Number(digit) * (index % 2 === 0 ? 1 : 2);
    return total + (weighted > 9 ? weighted - 9 : weighted);
  }, 0);
  // One time in milliseconds out of ten passes Luhn, and no 13-digit card begins with 1.
  const isTime = /^1\d{12}$/.test(digits);
  return digits.length >= 13 && digits.length <= 19 && sum > 0 && sum % 10 === 0 && !isTime;
}

/** A short group after the number may be its security code, or just the next number in the text. */
function withoutCard(text: string): string {
  const groups = text.split(/(?=[ -])/);
  for (let count = groups.length; count > 0; count--) {
    const digits = digitsOf(groups.slice(0, count).join(''));
    if (TEST_CARDS.has(digits)) return text;
    if (isCard(digits)) return `[REDACTED PAYMENT CARD]${groups.slice(count).join('')}`;
  }
  return text;
}

const NOT_PUBLIC =
  /^(?:0|10|127|22[4-9]|2[3-5]\d|169\.254|192\.168|172\.(?:1[6-9]|2\d|3[01])|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7])|198\.1[89]|192\.0\.[02]|192\.88\.99|198\.51\.100|203\.0\.113)\./;

const isPublicIpv4 = (address: string) =>
  address.split('.').every((part) => /^(0|[1-9]\d*)$/.test(part) && Number(part) <= 255) &&
  !NOT_PUBLIC.test(address);

const isPhone = (text: string) =>
  digitsOf(text).length >= 7 && digitsOf(text).length <= 15 && !/^\d00-\d{2}00$/.test(text);

export function withoutPersonalData(text: string, passesLeft = 8): string {
  const once = text
    .replace(EMAIL, '[REDACTED EMAIL]')
    .replace(CARD, withoutCard)
    .replace(IPV4, (address) => (isPublicIpv4(address) ? '[REDACTED IP]' : address))
    .replace(PHONE, (number) => (isPhone(number) ? '[REDACTED PHONE]' : number));
  // A replacement can lay bare what stood right beside it. A long chain of those would take a pass for each.
  return once === text || passesLeft === 0 ? once : withoutPersonalData(once, passesLeft - 1);
}

/** For text that Foundry records by itself, where nobody could be told to try again. */
export const withoutSecrets = (text: string) =>
  withoutPersonalData(
    SECRETS.reduce((rest, [, pattern]) => rest.replace(pattern, '[REDACTED SECRET]'), text),
  );

function refuseSecret(field: string, text: string): void {
  const [what] = SECRETS.find(([, pattern]) => text.search(pattern) !== -1) ?? [];
  if (what)
    throw invalid(`${field} holds ${what}, so nothing was stored; take it out and send the rest again`);
}

/** A write as it may be stored: refused if it holds a secret, and without personal data. `hide` knows further secrets. */
export function redactWrite<T>(write: T, hide: (text: string) => string): T {
  const cleanText = (text: string, field: string) => {
    refuseSecret(field, text);
    return withoutPersonalData(hide(text));
  };
  const clean = (value: unknown, field: string, key: string): unknown => {
    if (Array.isArray(value)) return value.map((each, index) => clean(each, `${field}[${index}]`, key));
    if (isObject(value)) return cleanEntries(value, field);
    if (typeof value !== 'string' && typeof value !== 'number') return value;
    // In an object the name and its value are apart, and neither looks like an assignment.
    if (new RegExp(`${SECRET_NAME}$`, 'i').test(key))
      refuseSecret(field, `password=${JSON.stringify(value)}`);
    const text = cleanText(String(value), field);
    return text === String(value) ? value : text;
  };
  const cleanEntries = (object: object, field: string) => {
    const entries = new Map<string, unknown>();
    for (const [key, inner] of Object.entries(object)) {
      const safe = cleanText(key, `a key of ${field || 'the call'}`);
      const unique = entries.has(safe) ? `${safe} (${entries.size + 1})` : safe;
      entries.set(unique, clean(inner, field ? `${field}.${safe}` : safe, key));
    }
    return Object.fromEntries(entries);
  };
  return clean(write, '', '') as T;
}
