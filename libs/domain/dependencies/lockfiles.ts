// A project's direct dependencies: what its manifests declare, and what its lockfile has for that.

import { posix } from 'node:path';
import semver from 'semver';
import { parseAllDocuments } from 'yaml';
import { decodeText } from '../documents/decode';
import { invalid } from '../errors';
import { isObject, type JsonObject, textAt, tryParseJson, valueAt } from '../json';

export interface Dependency {
  /** The folder of its package.json: `.` for the top. */
  workspace: string;
  /** As it is declared. It differs from `package` for an alias. */
  name: string;
  package: string;
  range: string;
  locked?: string;
  /** Why nothing can be said of it. */
  unclassified?: string;
}

export const isClassifiable = (each: Dependency): each is Dependency & { locked: string } =>
  each.locked !== undefined && each.unclassified === undefined;

export const labelOf = ({ name, workspace }: Dependency) =>
  workspace === '.' ? name : `${name} in ${workspace}`;

export interface Lockfile {
  workspaces: string[];
  /** `local` is for a package of the same repository. */
  entry(workspace: string, name: string): { version?: string; package?: string; local?: boolean } | undefined;
  /** The range that a `catalog:` stands for. */
  catalogRange?(catalog: string, name: string): string | undefined;
}

const PNPM_LOCKFILE = 'pnpm-lock.yaml';
/** The first that a repository has at its top is the one that counts. */
export const LOCKFILES = [
  PNPM_LOCKFILE,
  'yarn.lock',
  'bun.lock',
  'bun.lockb',
  'npm-shrinkwrap.json',
  'package-lock.json',
];

/** Nothing for a project whose updates are left to an agent. */
export function lockfileAmong(names: readonly string[]): string | undefined {
  const first = LOCKFILES.find((name) => names.includes(name));
  return first && !/^(yarn|bun)\./.test(first) ? first : undefined;
}

export const toolOf = (lockfile: string) => (lockfile === PNPM_LOCKFILE ? 'pnpm' : 'npm');
export const manifestOf = (workspace: string) => posix.join(workspace, 'package.json');

const FIELDS = ['devDependencies', 'dependencies', 'optionalDependencies'];
const objectAt = (value: unknown, ...path: string[]): JsonObject => {
  const found = valueAt(value, ...path);
  return isObject(found) ? found : {};
};

export function parseLockfile(file: string, bytes: Uint8Array): Lockfile {
  const text = decodeText(file, bytes);
  const lock = file === PNPM_LOCKFILE ? lastYamlDocument(text) : tryParseJson(text);
  if (valueAt(lock, 'lockfileVersion') === undefined)
    throw invalid(`${file} cannot be read; write it again with \`${toolOf(file)} install\``);
  return file === PNPM_LOCKFILE ? pnpmLockfile(lock) : npmLockfile(lock);
}

function lastYamlDocument(text: string): unknown {
  const document = parseAllDocuments(text, { schema: 'failsafe', uniqueKeys: false }).at(-1);
  return document?.errors.length === 0 ? document.toJS() : undefined;
}

function npmLockfile(lock: unknown): Lockfile {
  const packages = objectAt(lock, 'packages');
  const isWorkspace = (path: string) => path !== '' && !/(^|\/)node_modules\/|^\.\.(\/|$)/.test(path);
  return {
    workspaces: ['.', ...Object.keys(packages).filter(isWorkspace)],
    entry(workspace, name) {
      // As Node finds it: in the nearest node_modules, from the workspace upwards.
      for (let folder = workspace; ; folder = posix.dirname(folder)) {
        const found = packages[posix.join(folder, 'node_modules', name)];
        if (found)
          return {
            version: textAt(found, 'version'),
            package: textAt(found, 'name'),
            local: valueAt(found, 'link') === true,
          };
        if (folder === posix.dirname(folder)) break;
      }
      // The first format has no `packages`.
      const version = textAt(lock, 'dependencies', name, 'version');
      return version === undefined ? undefined : { version: version.replace(/^npm:.+@/, '') };
    },
  };
}

function pnpmLockfile(lock: unknown): Lockfile {
  // Before format 9, a project without workspaces has its dependencies at the top.
  const importers = valueAt(lock, 'importers') ? objectAt(lock, 'importers') : { '.': lock };
  return {
    workspaces: Object.keys(importers),
    entry(workspace, name) {
      const found = FIELDS.map((field) => valueAt(importers, workspace, field, name)).findLast(Boolean);
      const written = typeof found === 'string' ? found : textAt(found, 'version');
      if (written === undefined) return undefined;
      // An alias has its package before the version, and peers follow it.
      const [, aliased, version] =
        /^\/?(?:((?:@[^/]+\/)?[^/@(]+)[@/])??(\d+\.\d+\.\d+[^(_]*)/.exec(written) ?? [];
      return { version, package: aliased, local: written.startsWith('link:') };
    },
    catalogRange: (catalog, name) => textAt(lock, 'catalogs', catalog || 'default', name, 'specifier'),
  };
}

/** It becomes an argument of the tool, which must not take it for a flag or a path. */
const PACKAGE_NAME = /^(@[\w~-][\w.~-]*\/)?\w[\w.~-]*$/;

/** Peer dependencies bind a package's users, and the repository's own packages have no updates, so both are left out. */
export function directDependencies(
  lock: Lockfile,
  manifests: Readonly<Record<string, Uint8Array>>,
): Dependency[] {
  return lock.workspaces.flatMap((workspace) => {
    const path = manifestOf(workspace);
    const bytes = manifests[path];
    // A lockfile keeps the entry of a workspace that was removed.
    if (!bytes && workspace !== '.') return [];
    const manifest = bytes && tryParseJson(decodeText(path, bytes));
    if (!isObject(manifest))
      throw invalid(`${path} is ${bytes ? 'not valid JSON; correct' : 'missing; commit'} it`);
    const declared = new Map(FIELDS.flatMap((field) => Object.entries(objectAt(manifest, field))));
    return [...declared].flatMap(
      ([name, written]) => dependencyOf(lock, workspace, name, String(written)) ?? [],
    );
  });
}

function dependencyOf(
  lock: Lockfile,
  workspace: string,
  name: string,
  written: string,
): Dependency | undefined {
  const entry = lock.entry(workspace, name);
  if (entry?.local || /^(workspace|link|file):/.test(written)) return undefined;
  const catalog = /^catalog:(.*)/.exec(written)?.[1];
  const specifier = (catalog !== undefined && lock.catalogRange?.(catalog, name)) || written;
  const [, aliased, aliasedRange = '*'] = /^npm:(@?[^@]+)(?:@(.*))?$/.exec(specifier) ?? [];
  const range = aliased ? aliasedRange : specifier;
  const locked = semver.valid(entry?.version ?? '') ?? undefined;
  const dependency = { workspace, name, package: aliased ?? name, range, locked };
  return { ...dependency, unclassified: obstacleTo(dependency, entry?.package) };
}

function obstacleTo({ package: name, range, locked }: Dependency, lockedPackage = name): string | undefined {
  if (!PACKAGE_NAME.test(name)) return 'that is no name of a package';
  if (semver.validRange(range) === null) return 'it is not declared as a range of versions';
  if (!locked || lockedPackage !== name) return 'the lockfile has no version of it';
  return undefined;
}
