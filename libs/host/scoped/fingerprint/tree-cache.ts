import { readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { randomHex, sha256 } from '#domain/ids';
import { namesIn } from '#stores/files/atomic';
import { ifPossible } from '#stores/files/if-possible';
import { Git } from '../../git/git';
import { CacheFolder, isSettled } from './cache-folder';
import { fileState, MISSING, onDisk, type RawPath } from './file-state';
import { pathsIn } from './git-index';
import { decodeIndex, encodeIndex, type IndexEntry, indexEntry, isIntact } from './stat-index';

const SUMMARY = 'tree-1';
/** Reading more settled files than this on every look costs more than writing the index once. */
const MOST_REREAD = { files: 200, bytes: 4n * 1024n ** 2n };
const ABANDONED_MS = 60_000;

/** Whatever the owner has set, git must compare every stat that it can. */
const SETTINGS = [
  ['core.trustctime', 'true'],
  ['core.checkStat', 'default'],
  ['core.ignoreStat', 'false'],
  ['core.fileMode', 'true'],
  ['core.symlinks', 'true'],
  ['core.preloadIndex', 'true'],
  ['core.sparseCheckout', 'false'],
  ['core.splitIndex', 'false'],
] as const;

type Groups<T> = Record<'files' | 'inputs', T>;
type Listing = Groups<RawPath[]> & { key: string };

interface Summary {
  /** Stands for the lists of paths. */
  key: string;
  algorithm: string;
  /** Never used for a second index, so a summary and its index always belong together. */
  index: string;
  /** The paths that the index cannot vouch for: missing, unreadable or changed a moment before the look. */
  loose: [path: RawPath, state: string][];
  digests: Groups<string>;
}

interface Comparison {
  summary: Summary;
  index: Buffer;
  changed: RawPath[];
}

/** Hashes many files, reading only those whose stats do not prove them the same as at the last look. */
export class TreeCache {
  private readonly folder: CacheFolder;
  private readonly comparison: Promise<Comparison | undefined>;

  /** git starts comparing at once, while the caller lists the paths. */
  constructor(private readonly root: string) {
    this.folder = new CacheFolder(root);
    this.comparison = this.compare().catch(() => undefined);
  }

  /** `key` stands for the paths, which are listed only if something has changed. */
  async digests(key: string, list: () => Promise<Listing>): Promise<Groups<string>> {
    const last = await this.comparison;
    if (last?.summary.key === key && last.changed.length === 0 && this.looseFilesStand(last.summary))
      return last.summary.digests;
    const [algorithm, listing] = await Promise.all([
      new Git(this.root).run(['rev-parse', '--show-object-format']),
      list(),
    ]);
    const known = last ? decodeIndex(last.index, last.summary.algorithm) : new Map<RawPath, IndexEntry>();
    for (const path of last?.changed ?? []) known.delete(path);
    return this.rebuild(listing, algorithm, known, last?.summary.index);
  }

  private async compare(): Promise<Comparison | undefined> {
    const summary = this.folder.read<Summary>(SUMMARY);
    if (!summary) return undefined;
    const file = join(this.folder.path, summary.index);
    const git = new Git(this.root, { GIT_INDEX_FILE: file, GIT_WORK_TREE: this.root }, undefined, SETTINGS);
    const changed = pathsIn(await git.bytes(['diff-files', '-z', '--name-only', '--no-renames']));
    // Read afterwards, because git takes an index that another look has just removed for an empty one.
    const index = readFileSync(file);
    return isIntact(index, summary.algorithm) ? { summary, index, changed } : undefined;
  }

  private looseFilesStand({ loose, algorithm }: Summary): boolean {
    const now = Date.now();
    let files = 0;
    let bytes = 0n;
    return loose.every(([path, before]) => {
      const { state, read } = fileState(onDisk(this.root, path), algorithm);
      if (read && isSettled(read.stats, now)) {
        files++;
        bytes += read.stats.size;
      }
      return state === before && files <= MOST_REREAD.files && bytes <= MOST_REREAD.bytes;
    });
  }

  private rebuild(
    { key, ...groups }: Listing,
    algorithm: string,
    known: ReadonlyMap<RawPath, IndexEntry>,
    replaced?: string,
  ): Groups<string> {
    const now = this.folder.open();
    const entries: Buffer[] = [];
    const loose: Summary['loose'] = [];
    const stateOf = (path: RawPath) => {
      let entry = known.get(path);
      if (!entry) {
        const { state, read } = fileState(onDisk(this.root, path), algorithm);
        if (!read || now === undefined || !isSettled(read.stats, now)) {
          loose.push([path, state]);
          return state;
        }
        entry = indexEntry(path, read.stats, read.blob);
      }
      entries.push(entry.bytes);
      return entry.state;
    };
    const members = { files: new Set(groups.files), inputs: new Set(groups.inputs) };
    const lines: Groups<string[]> = { files: [], inputs: [] };
    for (const path of [...new Set(groups.files.concat(groups.inputs))].sort()) {
      const state = stateOf(path);
      if (state === MISSING) continue;
      if (members.files.has(path)) lines.files.push(`${state} ${path}`);
      if (members.inputs.has(path)) lines.inputs.push(`${state} ${path}`);
    }
    const digests = { files: sha256(lines.files.join('\0')), inputs: sha256(lines.inputs.join('\0')) };
    const summary = { key, algorithm, index: `${randomHex(16)}.index`, loose, digests };
    if (now !== undefined)
      ifPossible(() => this.save(summary, encodeIndex(entries, algorithm), now, replaced));
    return digests;
  }

  private save(summary: Summary, index: Buffer, now: number, replaced?: string): void {
    for (const name of namesIn(this.folder.path).filter((each) => /\.(index|tmp)$/.test(each))) {
      const path = join(this.folder.path, name);
      // A young one may belong to a look that is still going on.
      const age = now - (statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? now);
      if (name === replaced || age > ABANDONED_MS) rmSync(path, { force: true });
    }
    const file = join(this.folder.path, summary.index);
    writeFileSync(file, index, { flag: 'wx', mode: 0o600 });
    // git would put a file that is newer than its index through the owner's filters, unless the index has no date.
    utimesSync(file, 0, 0);
    this.folder.write(SUMMARY, summary);
  }
}
