import {
  constants,
  copyFileSync,
  cpSync,
  linkSync,
  lstatSync,
  mkdirSync,
  renameSync,
  rmdirSync,
  rmSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { FoundryError, hasCode } from '#domain/errors';
import { listSome } from '#domain/text';
import { namesIn, syncFolder } from '../files/atomic';
import type { Home } from '../home';
import { homeEntries, locatorFor, temporaryPath } from './home-files';

export interface Move {
  from: string;
  to: string;
  /** A product moves whole, and is never mixed with another of its name. */
  isFolder?: true;
}

/** Where each file of a staged home belongs in the real one. It refuses to replace any. */
export async function planMoves(staged: Home, home: Home): Promise<Move[]> {
  const locate = locatorFor(home);
  const moves: Move[] = [];
  for await (const entry of homeEntries(staged)) {
    if (entry.kind === 'unreadable') throw new Error(entry.cause);
    if (entry.kind === 'file') moves.push({ from: entry.path, to: locate(entry.name) });
  }
  for (const name of namesIn(staged.products))
    moves.push({ from: join(staged.products, name), to: join(home.products, name), isFolder: true });
  const taken = moves.map(({ to }) => to).filter(isTaken);
  if (taken.length > 0) {
    throw new FoundryError(
      'ALREADY_EXISTS',
      `the restore would overwrite ${listSome(taken, 3)}; move them aside, or set FOUNDRY_HOME to an empty folder`,
    );
  }
  // The ledger goes last, so that a restore that is killed leaves no item without its files.
  return moves.sort((a, b) => Number(a.to === home.ledger) - Number(b.to === home.ledger));
}

function isTaken(path: string): boolean {
  try {
    return lstatSync(path) !== undefined;
  } catch (error) {
    return !hasCode(error, 'ENOENT');
  }
}

/** Makes a folder, and returns how to take away again what was made and has stayed empty. */
export function makeFolderUndoably(path: string): () => void {
  const first = mkdirSync(path, { recursive: true, mode: 0o700 });
  return () => {
    try {
      for (let folder = path; first && folder.length >= first.length; folder = dirname(folder))
        rmdirSync(folder);
    } catch (error) {
      if (!hasCode(error, 'ENOTEMPTY', 'ENOENT')) throw error;
    }
  };
}

/** Makes every move, or none. */
export function moveIn(moves: readonly Move[]): void {
  const undos: (() => void)[] = [];
  try {
    for (const { from, to, isFolder } of moves) {
      undos.push(makeFolderUndoably(dirname(to)));
      (isFolder ? placeFolder : place)(from, to);
      undos.push(() => rmSync(to, { recursive: isFolder === true }));
    }
    for (const folder of new Set(moves.flatMap(({ to }) => [dirname(to), dirname(dirname(to))])))
      syncFolder(folder);
  } catch (error) {
    for (const undo of undos.reverse()) undo();
    throw error;
  }
}

function placeFolder(from: string, to: string): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if (!hasCode(error, 'EXDEV')) throw error;
    const beside = temporaryPath(join(dirname(to), '.restore'));
    try {
      cpSync(from, beside, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
      renameSync(beside, to);
    } finally {
      rmSync(beside, { recursive: true, force: true });
    }
  }
}

function place(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch (error) {
    // A part of the home may be on another disk.
    if (!hasCode(error, 'EXDEV')) throw error;
    copyFileSync(from, to, constants.COPYFILE_EXCL);
  }
}
