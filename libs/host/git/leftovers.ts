import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { tryParseJson } from '#domain/json';
import { readIfPresent, replaceFile } from '#stores/files/atomic';

/**
 * The files that setup commands made and git does not ignore. They stay in the worktree for the checks,
 * but are no part of the agent's work unless it changes them.
 */
export class Leftovers {
  private constructor(
    private readonly worktree: string,
    private readonly fingerprints: Map<string, string>,
  ) {}

  static load(file: string, worktree: string): Leftovers {
    const saved = tryParseJson(readIfPresent(file)?.toString() ?? '[]') as [string, string][];
    return new Leftovers(worktree, new Map(saved));
  }

  static save(file: string, worktree: string, paths: readonly string[]): void {
    replaceFile(file, JSON.stringify(paths.map((path) => [path, fingerprint(worktree, path)])));
  }

  get paths(): string[] {
    return [...this.fingerprints.keys()];
  }

  has(path: string): boolean {
    return this.fingerprints.has(path);
  }

  isUntouched(path: string): boolean {
    return this.has(path) && this.fingerprints.get(path) === fingerprint(this.worktree, path);
  }
}

function fingerprint(worktree: string, path: string): string {
  const stat = lstatSync(join(worktree, path), { throwIfNoEntry: false });
  return stat?.isDirectory() ? 'repository' : `${stat?.size}/${stat?.mtimeMs}`;
}
