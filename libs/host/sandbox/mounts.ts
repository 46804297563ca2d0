import { existsSync, readdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Environment } from '#domain/processes/environment';
import {
  foldersOfPrograms,
  SYSTEM_FOLDERS,
  SYSTEM_SECRETS,
  toolchainPaths,
} from '#domain/sandbox/toolchains';
import { isWithin } from '#domain/workspaces/changes';
import { ifPossible } from '#stores/files/if-possible';
import type { Mounts } from './plan';

interface Wanted {
  /** Its HOME is hidden, and its toolchains are shown. */
  env: Environment;
  /** These are shown with all that they need to run. */
  programs: readonly string[];
  read: readonly string[];
  write: readonly string[];
  /** Never shown for lying in a system folder or a toolchain. */
  hidden: readonly string[];
}

const realPathOf = (path: string) => (existsSync(path) ? realpathSync.native(path) : undefined);
const realPaths = (paths: readonly string[]) => [...new Set(paths.flatMap((path) => realPathOf(path) ?? []))];

/** Each link that is followed to reach `path`, by where it really lies. */
function linksOnTheWay(path: string): string[] {
  if (realPathOf(path) === path) return [];
  const own = join(realpathSync.native(dirname(path)), basename(path));
  const target = ifPossible(() => readlinkSync(own));
  return [
    ...linksOnTheWay(dirname(path)),
    ...(target ? [own, ...linksOnTheWay(resolve(dirname(own), target))] : []),
  ];
}

/** A program, and the folders of its installation. Any other folder that it lies in may be its owner's own. */
function withInstallation(program: string): string[] {
  const real = realPathOf(program);
  if (real === undefined || !statSync(real).isFile()) return [];
  const isInstalled = /\/(s?bin$|node_modules\/)/.test(dirname(real));
  return [
    ...linksOnTheWay(program),
    real,
    ...(isInstalled ? foldersOfPrograms(dirname(real), existsSync) : []),
  ];
}

/** In a folder such as `~/.local/bin`, most programs are links to where they are installed. */
function linkedPrograms(searchPath = ''): string[] {
  const folders = realPaths(searchPath.split(':').filter((folder) => folder.startsWith('/')));
  return folders
    .filter((folder) => !isWithin(folder, SYSTEM_FOLDERS))
    .flatMap((folder) => ifPossible(() => readdirSync(folder, { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isSymbolicLink())
    .map((entry) => join(entry.parentPath, entry.name));
}

export function mountsFor({ env, programs, ...wanted }: Wanted): Mounts {
  const inHome = (path: string) => path.replace(/^~(?=\/)/, env.HOME ?? '~');
  const hidden = realPaths([env.HOME ?? '/', ...SYSTEM_SECRETS, ...wanted.hidden]).filter(
    (path) => path !== '/',
  );
  const holdsHidden = (path: string) => path === '/' || hidden.some((each) => isWithin(each, [path]));
  const tools = [
    ...toolchainPaths(env, existsSync),
    ...[...programs, ...linkedPrograms(env.PATH)].flatMap(withInstallation),
  ].filter((path, index, paths) => paths.indexOf(path) === index && !holdsHidden(realPathOf(path) ?? '/'));
  const [named, written] = [[...tools, ...wanted.read.map(inHome)], wanted.write.map(inHome)];

  const system = realPaths(SYSTEM_FOLDERS);
  const write = realPaths(written);
  const all = realPaths([...system, ...named]);
  const stillHidden = hidden.filter((path) => isWithin(path, all));
  // Each mount takes time, so one is left out where the nearest mount above it shows it anyway.
  const isShownAnyway = (path: string) =>
    [...all, ...write].some(
      (above) =>
        above !== path &&
        isWithin(path, [above]) &&
        !stillHidden.some((each) => isWithin(each, [above]) && isWithin(path, [each])),
    );
  const read = all.filter((path) => !isShownAnyway(path));
  const links = [...new Set([...named, ...written].filter(existsSync).flatMap(linksOnTheWay))]
    .filter((path) => !isWithin(path, [...SYSTEM_FOLDERS, ...read, ...write]))
    .map((path) => ({ path, target: realpathSync.native(path) }));
  return { read, write, hidden: stillHidden, links };
}

/** Whether a process sees the machine's own file at `path`. */
export function isShown({ read, write, hidden }: Mounts, path: string): boolean {
  const real = realPathOf(path) ?? path;
  const depthIn = (folders: string[]) =>
    Math.max(0, ...folders.filter((folder) => isWithin(real, [folder])).map(({ length }) => length));
  const shown = depthIn([...read, ...write]);
  return shown > 0 && shown >= depthIn(hidden);
}
