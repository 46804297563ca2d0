import { invalid } from '../errors';
import { randomHex, sha256 } from '../ids';
import { lowerWithoutAccents, truncate } from '../text';

const KEY = /^[a-z0-9][a-z0-9_-]{0,199}$/;

export const isMemoryKey = (text: string) => KEY.test(text);

/** The key of a repository with this registered name, or in a folder of this name. */
export function memoryKeyOf(name: string): string {
  const bare = lowerWithoutAccents(name);
  const key = bare
    .replace(/[^a-z0-9_-]+/g, '-')
    .replace(/^[_-]+|(?<!-)-+$/g, '')
    .slice(0, 190);
  if (isMemoryKey(name)) return name;
  // Two names in another script must not come down to the same few Latin letters.
  const losesLetters = key === '' || /(?![a-z0-9])[\p{L}\p{N}]/u.test(bare);
  return losesLetters ? `${key || 'project'}-${sha256(name.normalize()).slice(0, 8)}` : key;
}

export function checkMemoryKey(key: string): string {
  if (isMemoryKey(key)) return key;
  throw invalid(
    `project_key "${truncate(key, 60)}" is not up to 200 lower-case letters, digits, - and _; try "${memoryKeyOf(key)}"`,
  );
}

const PREFIXES = {
  session: 'ses',
  agent_event: 'aev',
  decision: 'dec',
  outcome: 'out',
  open_loop: 'loop',
  finding: 'fnd',
  note: 'note',
};
export const ID_PREFIXES = Object.values(PREFIXES);
export type IdKind = keyof typeof PREFIXES;

const markOf = (key: string) => sha256(key).slice(0, 8);

/** An id begins with a mark of its project, so that a call with nothing but an id opens one journal. */
export const newMemoryId = (kind: IdKind, key: string) => `${PREFIXES[kind]}_${markOf(key)}${randomHex(16)}`;

export const mayHold = (key: string, id: string) => id.split('_')[1]?.startsWith(markOf(key)) === true;
