import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import type { ClientName } from '#domain/connect/client-names';
import { CLIENTS } from '#domain/connect/clients';
import { OWNERSHIP_VERSION, type Ownership, parseOwnership } from '#domain/connect/ownership';
import { messageOf } from '#domain/errors';
import { namesIn } from '../files/atomic';
import { formatStore, malformed, parseStore, readStoreBytes, writeStore } from '../files/json-store';
import { ensurePrivateState, IGNORE_EVERYTHING, PRIVATE_STATE } from '../scoped/private-state';
import type { ProjectFiles } from './project-files';

const FOLDER = `${PRIVATE_STATE}/connections`;
const IGNORE_FILE = `${PRIVATE_STATE}/.gitignore`;

/** The record of what Foundry wrote in a project for one client. */
export class OwnershipStore {
  readonly path: string;

  constructor(
    private readonly files: ProjectFiles,
    private readonly client: ClientName,
  ) {
    this.path = `${FOLDER}/${client}.json`;
  }

  read(): Ownership | undefined {
    this.files.locate(IGNORE_FILE);
    const bytes = readStoreBytes(this.files.locate(this.path));
    if (!bytes) return undefined;
    const store = parseStore(this.path, bytes, OWNERSHIP_VERSION);
    try {
      return parseOwnership('the record', store, CLIENTS[this.client].skillsFolder);
    } catch (error) {
      throw malformed(this.path, messageOf(error).split(';')[0] ?? '');
    }
  }

  save(ownership: Ownership): void {
    ensurePrivateState(this.files.root);
    if (this.files.read(this.path) !== formatStore(ownership))
      writeStore(this.files.locate(this.path), ownership);
  }

  sweep(): void {
    this.files.sweep(this.path);
    this.files.sweep(IGNORE_FILE);
  }

  /** Also clears away the folders that held nothing else. It needs no record, so it can finish after a crash. */
  delete(): void {
    const { files } = this;
    rmSync(files.locate(this.path), { force: true });
    files.removeIfEmpty(FOLDER);
    const isUnused = namesIn(files.locate(PRIVATE_STATE, 'folder')).length === 1;
    if (isUnused && files.read(IGNORE_FILE) === IGNORE_EVERYTHING) rmSync(files.locate(IGNORE_FILE));
    files.removeIfEmpty(PRIVATE_STATE);
    files.removeIfEmpty(dirname(PRIVATE_STATE));
  }
}
