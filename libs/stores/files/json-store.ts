import { isUtf8 } from 'node:buffer';
import { decodeText } from '#domain/documents/decode';
import { checkFormatVersion } from '#domain/documents/format-version';
import { FoundryError, messageOf, precondition } from '#domain/errors';
import { isObject, type JsonObject, numberAt } from '#domain/json';
import { readIfPresent, replaceFile } from './atomic';
import { lockPathFor, withLock } from './lock';

const OPENING_BRACE = 0x7b;

export const malformed = (path: string, problem: string) =>
  precondition(
    `${path} is malformed (${problem}); mend it or move it aside, as Foundry will not overwrite it`,
  );

export function readStoreBytes(path: string): Buffer | undefined {
  try {
    return readIfPresent(path);
  } catch (error) {
    throw new FoundryError(
      'INTERNAL',
      `cannot read ${path} (${messageOf(error)}); check the path and its permissions`,
    );
  }
}

/** A missing or blank file is an empty store. */
export function parseStore(path: string, bytes: Buffer | undefined, newestVersion: number): JsonObject {
  let value: unknown;
  try {
    // What Foundry wrote itself needs none of the care that a person's file gets.
    const isPlain = bytes?.[0] === OPENING_BRACE && bytes[1] !== 0 && isUtf8(bytes);
    value = JSON.parse(isPlain ? bytes.toString() : (bytes && decodeText(path, bytes).trim()) || '{}');
  } catch (error) {
    throw malformed(path, messageOf(error));
  }
  if (!isObject(value)) throw malformed(path, 'it is not a JSON object');
  checkFormatVersion(path, numberAt(value, 'version'), newestVersion);
  return value;
}

export const readStore = (path: string, newestVersion: number) =>
  parseStore(path, readStoreBytes(path), newestVersion);

/** The records under `key`, each of which must have the named text fields. */
export function recordsOf<T>(
  path: string,
  store: JsonObject,
  key: string,
  textFields: readonly string[],
): T[] {
  const records = store[key] ?? [];
  if (!Array.isArray(records)) throw malformed(path, `"${key}" is not a list`);
  records.forEach((record: unknown, index) => {
    const missing = textFields.find((field) => !isObject(record) || typeof record[field] !== 'string');
    if (missing !== undefined) throw malformed(path, `${key}[${index}] has no "${missing}"`);
  });
  return records as T[];
}

export const formatStore = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
export const writeStore = (path: string, value: object) => replaceFile(path, formatStore(value));

export const cannotSave = (path: string) => (cause: string) =>
  `cannot save ${path} (${cause}); check its permissions and free space`;

/** Gives a failure of the file system a stable message. Foundry's own refusals pass through. */
export async function persisting<T>(
  message: string | ((cause: string) => string),
  save: () => T | Promise<T>,
): Promise<T> {
  try {
    return await save();
  } catch (cause) {
    if (cause instanceof FoundryError) throw cause;
    throw new FoundryError('INTERNAL', typeof message === 'string' ? message : message(messageOf(cause)), {
      cause,
    });
  }
}

/** Runs a read-modify-write of a store under its lock. */
export const withStoreLock = <T>(path: string, change: () => T | Promise<T>) =>
  persisting(cannotSave(path), () => withLock(lockPathFor(path), change));
