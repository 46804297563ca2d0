import { chmodSync, copyFileSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { existsWithoutLinks } from '../scoped/plain-files';
import { replaceFile, syncFolder } from './atomic';
import { readStore, recordsOf, writeStore } from './json-store';

/** New texts by path. One that is undefined is removed. */
export type FileChanges = Record<string, string | undefined>;

interface Move {
  path: string;
  /** The name of the copy of what was there, if anything was. */
  saved?: string;
}

/** Changes several files of a project, or none. `staging` is a private folder on the same disk; the caller holds a lock on it. */
export function changeFiles(root: string, staging: string, changes: FileChanges): void {
  undoUnfinished(root, staging);
  const entries = Object.entries(changes);
  if (entries.length === 0) return;
  try {
    const moves = entries.map(([path, text], index): Move => {
      if (text !== undefined) {
        replaceFile(join(staging, `${index}.new`), text);
        chmodSync(join(staging, `${index}.new`), 0o644);
      }
      if (!existsWithoutLinks(root, path)) return { path };
      mkdirSync(staging, { recursive: true });
      copyFileSync(join(root, path), join(staging, `${index}.old`));
      return { path, saved: `${index}.old` };
    });
    writeStore(join(staging, 'moves.json'), { version: 1, moves });
    for (const [index, [path, text]] of entries.entries()) {
      const target = join(root, path);
      mkdirSync(dirname(target), { recursive: true });
      if (text === undefined) rmSync(target, { force: true });
      else renameSync(join(staging, `${index}.new`), target);
      syncFolder(dirname(target));
    }
    rmSync(join(staging, 'moves.json'));
  } finally {
    undoUnfinished(root, staging);
  }
}

/** Puts back what a change that failed, or was killed, had already replaced. */
export function undoUnfinished(root: string, staging: string): void {
  if (!existsSync(staging)) return;
  const journal = join(staging, 'moves.json');
  for (const { path, saved } of recordsOf<Move>(journal, readStore(journal, 1), 'moves', ['path'])) {
    if (saved === undefined && existsSync(join(root, path))) rmSync(join(root, path));
    if (saved !== undefined && existsSync(join(staging, saved)))
      renameSync(join(staging, saved), join(root, path));
  }
  rmSync(staging, { recursive: true });
}
