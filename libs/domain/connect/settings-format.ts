import { invalid, precondition } from '../errors';
import type { JsonObject } from '../json';
import { checkSize } from '../limits';

export const SERVER_NAME = 'foundry';

/** What was added around the entry to make room for it, so that removal can give back the original bytes. */
export interface Scaffold {
  /** Text put at the file's end first: a JSON root, or the gap before a TOML table. */
  appended?: string;
  /** The object that lists the servers was added too. */
  section?: boolean;
  /** The white space of the empty object that was filled. */
  hollow?: string;
}

export interface SettingsFile {
  path: string;
  text: string;
}

export interface FoundEntry {
  value: unknown;
  /** Somebody wrote a comment inside it, which a rewrite would lose. */
  annotated: boolean;
}

/** Edits one entry of a client's settings as text, and leaves every other byte alone. */
export interface SettingsFormat {
  find(file: SettingsFile): FoundEntry | undefined;
  add(file: SettingsFile, entry: JsonObject): { text: string; scaffold: Scaffold };
  replace(file: SettingsFile, entry: JsonObject): string;
  remove(file: SettingsFile, scaffold: Scaffold): string;
}

export const lineEndingOf = (text: string) => /\r?\n/.exec(text)?.[0] ?? '\n';

export const splice = (text: string, start: number, end: number, inserted = '') =>
  text.slice(0, start) + inserted + text.slice(end);

export const cannotEdit = (path: string, fix: string) =>
  precondition(`${path} cannot be edited without changing its other settings; ${fix}`);

/** Keeps the BOM and the line endings, so that the text encodes back to the same bytes. */
export function exactText(path: string, bytes: Uint8Array): string {
  checkSize(path, bytes.length);
  if (bytes.includes(0))
    throw invalid(`${path} is UTF-16 or binary, and Foundry edits only UTF-8; save it as UTF-8`);
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw invalid(`${path} is not valid UTF-8; save it as UTF-8`);
  }
}
