import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '#domain/ids';
import { tryParseJson } from '#domain/json';
import { readIfPresent, replaceFile } from '#stores/files/atomic';

/** Beyond these, as for a dependency folder that git does not ignore, a file is known by its size and time. */
const MOST_HASHED_FILES = 2000;
const LARGEST_HASHED_BYTES = 8 * 1024 * 1024;

interface Saved {
  fingerprints: [path: string, fingerprint: string][];
  ignored: string[];
}

/**
 * What setup commands made in a workspace. It stays for the checks, since anyone who runs the setup gets
 * it too, but is no part of the agent's work unless the agent changes it.
 */
export class Leftovers {
  private readonly fingerprints: Map<string, string>;
  private readonly ignored: Set<string>;

  private constructor(
    private readonly files: string,
    saved: Partial<Saved>,
  ) {
    this.fingerprints = new Map(saved.fingerprints);
    this.ignored = new Set(saved.ignored);
  }

  static load(file: string, files: string): Leftovers {
    return new Leftovers(files, tryParseJson(readIfPresent(file)?.toString() ?? '{}') as Partial<Saved>);
  }

  static save(file: string, files: string, untracked: readonly string[], ignored: string[]): void {
    const fingerprints: Saved['fingerprints'] = untracked.map((path) => [
      path,
      fingerprint(join(files, path), untracked.length),
    ]);
    replaceFile(file, JSON.stringify({ fingerprints, ignored } satisfies Saved));
  }

  /** Whether setup made any file that git does not ignore. */
  get anyUntracked(): boolean {
    return this.fingerprints.size > 0;
  }

  get paths(): string[] {
    return [...this.fingerprints.keys(), ...this.ignored];
  }

  has(path: string): boolean {
    return this.fingerprints.has(path) || this.ignored.has(path);
  }

  isUntouched(path: string): boolean {
    const saved = this.fingerprints.get(path);
    return saved !== undefined && saved === fingerprint(join(this.files, path), this.fingerprints.size);
  }
}

export function fingerprint(path: string, fileCount: number): string {
  const stat = lstatSync(path, { throwIfNoEntry: false });
  if (stat?.isDirectory()) return 'repository';
  const hashable = stat?.isFile() && stat.size <= LARGEST_HASHED_BYTES && fileCount <= MOST_HASHED_FILES;
  return hashable ? sha256(readFileSync(path)) : `${stat?.size}/${stat?.mtimeMs}`;
}
