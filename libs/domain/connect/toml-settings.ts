import { parse, stringify, TomlError } from 'smol-toml';
import { invalid } from '../errors';
import { canonicalJson, isObject, type JsonObject, valueAt } from '../json';
import {
  cannotEdit,
  lineEndingOf,
  SERVER_NAME,
  type SettingsFile,
  type SettingsFormat,
  splice,
} from './settings-format';

const SECTION = 'mcp_servers';
const HEADER = `[${SECTION}.${SERVER_NAME}]`;
const OWN_HEADER = new RegExp(
  `^\\s*\\[\\s*["']?${SECTION}["']?\\s*\\.\\s*["']?${SERVER_NAME}["']?\\s*[.\\]]`,
);
const STRINGS = /"(?:\\.|[^"\\\n])*"|'[^'\n]*'/g;

function settingsIn({ path, text }: SettingsFile): JsonObject {
  try {
    const settings = parse(text.replace(/^\ufeff/, ''), { integersAsBigInt: 'asNeeded' });
    return JSON.parse(
      JSON.stringify(settings, (_key, value) => (typeof value === 'bigint' ? `${value}` : value)),
    );
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold a secret.
    const problem = error.message.split('\n')[0]?.replace('Invalid TOML document: ', '');
    throw invalid(`${path}, line ${error.line}: not valid TOML (${problem}); correct that line`);
  }
}

/** Whether `edited` means what `file` does, but with this entry. The parser judges every edit of the text. */
function differsOnlyBy(file: SettingsFile, edited: string, entry: JsonObject | undefined): boolean {
  const withEntry = (settings: JsonObject, value: unknown) =>
    canonicalJson({ ...settings, [SECTION]: { ...(settings[SECTION] as JsonObject), [SERVER_NAME]: value } });
  try {
    const after = settingsIn({ ...file, text: edited });
    return withEntry(settingsIn(file), entry) === withEntry(after, valueAt(after, SECTION, SERVER_NAME));
  } catch {
    return false;
  }
}

/** Where the entry's tables stand, without the blank lines and comments after them. */
function spanOf(file: SettingsFile): [start: number, end: number] | undefined {
  const spans: [number, number][] = [];
  let open: [number, number] | undefined;
  for (const { 0: line, index } of file.text.matchAll(/(?!\ufeff)[^\n]+\n?/g)) {
    if (OWN_HEADER.test(line)) {
      if (!open) spans.push([index, index]);
      open = spans.at(-1);
    } else if (/^\s*\[/.test(line)) open = undefined;
    if (open && !/^\s*(#|$)/.test(line)) open[1] = index + line.length;
  }
  // The header's text may also stand inside a long string.
  return spans.find((span) => differsOnlyBy(file, splice(file.text, ...span), undefined));
}

function requireSpan(file: SettingsFile): [number, number] {
  const span = spanOf(file);
  if (!span) throw cannotEdit(file.path, `delete ${SECTION}.${SERVER_NAME} from it by hand`);
  return span;
}

const tableFor = (entry: JsonObject, text: string) =>
  `${stringify({ [SECTION]: { [SERVER_NAME]: entry } }).trim()}\n`.replaceAll('\n', lineEndingOf(text));

export const tomlSettings: SettingsFormat = {
  find(file) {
    const servers = settingsIn(file)[SECTION];
    if (servers !== undefined && !isObject(servers))
      throw invalid(`${file.path}: ${SECTION} is not a table; make it one, or delete it`);
    const value = servers?.[SERVER_NAME];
    if (value === undefined) return undefined;
    const span = spanOf(file);
    const written = span ? file.text.slice(...span) : '';
    return { value, annotated: written.replace(STRINGS, '').includes('#') };
  },

  add(file, entry) {
    const eol = lineEndingOf(file.text);
    const appended = /^\ufeff?$/.test(file.text) ? '' : file.text.endsWith('\n') ? eol : eol + eol;
    const text = file.text + appended + tableFor(entry, file.text);
    if (!differsOnlyBy(file, text, entry))
      throw cannotEdit(file.path, `write each server as a table of its own, like ${HEADER}`);
    return { text, scaffold: { appended } };
  },

  replace: (file, entry) => splice(file.text, ...requireSpan(file), tableFor(entry, file.text)),

  remove(file, { appended = '' }) {
    const [start, end] = requireSpan(file);
    const [before, after] = [file.text.slice(0, start), file.text.slice(end)];
    const eol = lineEndingOf(before);
    // The line before keeps its ending if anything has been written below since.
    const gap = after === '' || appended === '' ? appended : eol;
    const gapIsIntact = gap !== '' && before.endsWith(gap) && before.endsWith(`\n${eol}`);
    return (gapIsIntact ? before.slice(0, -gap.length) : before) + after;
  },
};
