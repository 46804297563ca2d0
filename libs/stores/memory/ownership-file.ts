import type { Move, Owner, Ownership } from '#domain/memory/ownership';
import { parseStore, recordsOf, withStoreLock, writeStore } from '../files/json-store';
import { parsedFile } from '../files/parsed-file';

function parse(path: string, bytes: Buffer | undefined): Ownership {
  const file = parseStore(path, bytes, 1);
  return {
    owners: recordsOf<Owner>(path, file, 'owners', ['key', 'path']),
    moves: recordsOf<Move>(path, file, 'moves', ['from', 'to', 'at']),
  };
}

/** Which repository each memory belongs to, and how memories have moved. */
export class OwnershipFile {
  readonly read: () => Ownership;

  constructor(private readonly path: string) {
    this.read = parsedFile(path, parse);
  }

  whileLocked<T>(action: () => Promise<T>): Promise<T> {
    return withStoreLock(this.path, action);
  }

  /** Only while it is locked. */
  save(change: Partial<Ownership>): void {
    writeStore(this.path, { version: 1, ...this.read(), ...change });
  }
}
