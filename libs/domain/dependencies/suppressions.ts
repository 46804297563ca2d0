// The ways in which work could quiet a scanner instead of making a fix.

import { posix } from 'node:path';
import { parse as parseJson } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { decodeText } from '../documents/decode';
import { canonicalJson, listAt, textAt, valueAt } from '../json';
import { ALLOWANCES_FILE } from './exceptions';

const ignoredByPnpm = (settings: unknown) => [
  ...listAt(settings, 'auditConfig', 'ignoreCves'),
  ...listAt(settings, 'auditConfig', 'ignoreGhsas'),
  ...listAt(settings, 'audit', 'ignore'),
];

/** By a file's name, what it suppresses. An entry includes its last day, so that to extend one is to add one. */
const SUPPRESSIONS = new Map<string, (text: string) => unknown[]>([
  [
    ALLOWANCES_FILE,
    (text) =>
      listAt(parseJson(text), 'allowed').map((each) => [textAt(each, 'cve'), textAt(each, 'expires')]),
  ],
  ['package.json', (text) => ignoredByPnpm(valueAt(parseJson(text), 'pnpm'))],
  ['pnpm-workspace.yaml', (text) => ignoredByPnpm(parseYaml(text))],
  [
    'osv-scanner.toml',
    (text) => {
      const settings = parseToml(text);
      return [...listAt(settings, 'IgnoredVulns'), ...listAt(settings, 'PackageOverrides')];
    },
  ],
]);

export const maySuppress = (path: string) => SUPPRESSIONS.has(posix.basename(path));

function suppressedBy(path: string, bytes: Uint8Array | undefined): string[] {
  try {
    const read = SUPPRESSIONS.get(posix.basename(path));
    return bytes && read ? read(decodeText(path, bytes)).map(canonicalJson) : [];
  } catch {
    // Its own tool refuses such a file, so it suppresses nothing.
    return [];
  }
}

export function addsSuppression(path: string, before?: Uint8Array, after?: Uint8Array): boolean {
  const known = new Set(suppressedBy(path, before));
  return suppressedBy(path, after).some((entry) => !known.has(entry));
}
