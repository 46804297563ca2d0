import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { sha256 } from '#domain/ids';
import { ifPossible } from '#stores/files/if-possible';
import type { Git } from '../../git/git';
import { CacheFolder, identityOf, isSettled } from './cache-folder';
import { type RawPath, statsOf } from './file-state';

const CACHE = 'git-index-1';
const GITLINK = '160000 ';

export const pathsIn = (output: Buffer): RawPath[] => output.toString('latin1').split('\0').slice(0, -1);
const pathOfEntry = (entry: string) => entry.slice(entry.indexOf('\t') + 1);

export interface IndexSummary {
  /** Of its entries, so that a refresh of its stat cache changes nothing. */
  hash: string;
  submodules: RawPath[];
}

export async function readIndex(git: Git): Promise<IndexSummary & { paths: RawPath[] }> {
  const listing = await git.bytes(['ls-files', '-z', '--stage']);
  const entries = pathsIn(listing);
  return {
    hash: sha256(listing),
    submodules: entries.filter((entry) => entry.startsWith(GITLINK)).map(pathOfEntry),
    paths: entries.map(pathOfEntry),
  };
}

/** Asks git only if the index file has been written since the last look. */
export async function summarizeIndex(git: Git): Promise<IndexSummary> {
  const cache = new CacheFolder(git.folder);
  const file = indexFileOf(git.folder);
  const last = cache.read<IndexSummary & { identity: string }>(CACHE);
  if (last?.identity === identityOf(statsOf(file))) return last;
  const now = cache.open();
  const stats = statsOf(file);
  const { hash, submodules } = await readIndex(git);
  if (stats?.isFile() && now !== undefined && isSettled(stats, now))
    cache.write(CACHE, { identity: identityOf(stats), hash, submodules });
  return { hash, submodules };
}

/** In a linked worktree or a submodule, `.git` is a file that names the folder. */
function indexFileOf(root: string): string {
  const pointer = ifPossible(() => /^gitdir: (.+)/.exec(readFileSync(join(root, '.git'), 'utf8'))?.[1]);
  return resolve(root, pointer ?? '.git', 'index');
}
