import { realpathSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { Gate } from '#domain/gates/gate';
import { programsOf } from '#domain/gates/programs';
import type { Environment } from '#domain/processes/environment';
import { findOnPath, isExecutable } from '../../programs';
import { CacheFolder, identityOf, isSettled } from './cache-folder';
import { fileState, ifReachable, MISSING, statsOf } from './file-state';

const CACHE = 'executables-1';

type Remembered = Record<string, { identity: string; state: string } | undefined>;

/** The place and content of each program that a check's command names. */
export function executablesOf(root: string, env: Environment, gates: readonly Gate[]): string[][] {
  const folder = new CacheFolder(root);
  const before = folder.read<Remembered>(CACHE) ?? {};
  const after: Remembered = {};
  const stateOf = (path: string | undefined) => {
    const real = path && ifReachable(() => realpathSync.native(path));
    const stats = real && statsOf(real);
    if (!real || !stats) return MISSING;
    // A compiler or a runtime is too large to read on every look.
    const identity = identityOf(stats);
    const known = after[real] ?? before[real];
    if (known?.identity === identity) {
      after[real] = known;
      return known.state;
    }
    const now = folder.open();
    // The path too, since a launcher may be the same file in every version of a tool.
    const state = `${real} ${fileState(real).state}`;
    if (now !== undefined && isSettled(stats, now)) after[real] = { identity, state };
    return state;
  };
  const states = gates.map((gate) =>
    programsOf(gate).map(({ name, cwd }) => stateOf(locate(name, resolve(root, cwd), env))),
  );
  if (Object.keys(after).some((path) => after[path] !== before[path])) folder.write(CACHE, after);
  return states;
}

function locate(name: string, cwd: string, { PATH = '/usr/bin:/bin' }: Environment): string | undefined {
  // The word after a `>` reads like a program too, and names a file that the check writes.
  if (name.includes('/')) return [resolve(cwd, name)].find(isExecutable);
  const folders = PATH.split(delimiter).map((folder) => resolve(cwd, folder));
  return findOnPath(name, folders.join(delimiter));
}
