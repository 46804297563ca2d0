import { posix } from 'node:path';
import { isObject, textAt, tryParseJson, valueAt } from '../json';
import type { RepositoryFiles } from './detection-types';

const INSTALL_SCRIPTS = [
  'preinstall',
  'install',
  'postinstall',
  'prepublish',
  'preprepare',
  'prepare',
  'postprepare',
];
/** These only install git hooks. */
const BUILDS_NOTHING =
  /^(is-ci *\|\| *)?(husky( install)?|lefthook install|simple-git-hooks)( *\|\| *true)?$/;
/** Installing these generates code from the project's own files. */
const GENERATORS = ['@prisma/client', 'prisma'];
const NODE_INPUTS = [
  ...['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'pnpm-workspace.yaml', '.pnpmfile.cjs'],
  ...['yarn.lock', '.yarn', 'patches'],
];

function buildsFromSource(manifest: unknown): boolean {
  const scripts = INSTALL_SCRIPTS.flatMap((name) => textAt(manifest, 'scripts', name)?.trim() ?? []);
  const dependencies = ['dependencies', 'devDependencies', 'optionalDependencies'].flatMap((key) => {
    const listed = valueAt(manifest, key);
    return isObject(listed) ? Object.entries(listed) : [];
  });
  return (
    scripts.some((script) => !BUILDS_NOTHING.test(script)) ||
    dependencies.some(
      ([name, version]) => GENERATORS.includes(name) || /^(file:|\.)/.test(String(version)),
    ) ||
    ['gypfile', 'dependenciesMeta'].some((key) => valueAt(manifest, key) !== undefined)
  );
}

/** What a Node install depends on; or nothing, if it builds from the source or has no lock file to pin it. */
export function nodeInputs({ names, manifests }: RepositoryFiles, workspaces: readonly string[]): string[] {
  const packages = ['.', ...workspaces].map((folder) => posix.join(folder, 'package.json'));
  const present = NODE_INPUTS.filter((name) => names.includes(name));
  const builds =
    names.includes('binding.gyp') ||
    packages.some((path) => buildsFromSource(tryParseJson(manifests[path]?.trim() ?? '')));
  if (builds || !present.some((name) => /lock|shrinkwrap/.test(name))) return [];
  return [workspaces.length > 0 ? '**/package.json' : 'package.json', ...present];
}

/** A requirement that is a folder, or a further file, is one that the listed files do not pin. */
export const namesOtherFiles = (requirements: string) =>
  /^\s*(-e|--editable|-r|--requirement|-c|--constraint|-f|--find-links|\.|[\w-]+\/)|file:/m.test(
    requirements,
  );
