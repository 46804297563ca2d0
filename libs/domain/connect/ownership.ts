import { conform, listOf, type Schema } from '../documents/schema';
import { invalid } from '../errors';
import { sha256 } from '../ids';
import { canonicalJson } from '../json';
import type { Scaffold } from './settings-format';

export const OWNERSHIP_VERSION = 1;

/**
 * What Foundry wrote for one client, by paths from the project's root. During a change, a list of hashes has both
 * the old content and the new, so that either is known as Foundry's after a crash.
 */
export interface Ownership {
  version: number;
  entry?: OwnedEntry;
  skills: Record<string, string[]>;
  /** Those that Foundry created. */
  folders: string[];
}

export interface OwnedEntry {
  hashes: string[];
  scaffold: Scaffold;
  /** The settings file, if Foundry created it. */
  created?: string;
}

/** By meaning, since formatters and the clients themselves lay a file out anew. */
export const entryHash = (entry: unknown) => sha256(canonicalJson(entry));

/** git may check a committed skill out with other line endings. */
export const skillHash = (text: string) => sha256(text.replaceAll('\r\n', '\n'));

const TEXT: Schema = { type: 'string' };
const SCHEMA: Schema = {
  type: 'object',
  required: ['version', 'skills', 'folders'],
  properties: {
    version: { type: 'integer' },
    entry: {
      type: 'object',
      required: ['hashes', 'scaffold'],
      properties: {
        hashes: listOf(TEXT),
        created: TEXT,
        scaffold: {
          type: 'object',
          properties: { appended: TEXT, section: { type: 'boolean' }, hollow: TEXT },
        },
      },
    },
    skills: { type: 'object', additionalProperties: listOf(TEXT) },
    folders: listOf(TEXT),
  },
};

export function parseOwnership(file: string, value: unknown, skillsFolder: string): Ownership {
  const ownership = conform<Ownership>(file, SCHEMA, value);
  const skills = Object.keys(ownership.skills);
  const stray =
    skills.find((path) => !path.startsWith(`${skillsFolder}/`)) ??
    [...skills, ...ownership.folders].find((path) => path.split('/').some((part) => /^\.{0,2}$/.test(part)));
  if (stray !== undefined) throw invalid(`${file}: "${stray}" is no path that Foundry writes`);
  return ownership;
}
