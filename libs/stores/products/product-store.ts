import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { precondition } from '#domain/errors';
import type { Product } from '#domain/products/product';
import { timestamp } from '#domain/time';
import { ifPresent, namesIn, readIfPresent, replaceFile } from '../files/atomic';
import { cannotSave, persisting } from '../files/json-store';
import { lockHolder } from '../files/lock';
import { PRIVATE_STATE } from '../scoped/private-state';
import { loadSealed, sealed } from '../scoped/sealed';

const RECORD = `${PRIVATE_STATE}/product.json`;

/** A product's private record, inside its repository. */
export class ProductStore {
  /** Held for the length of a run. */
  readonly runLock: string;
  readonly stopFile: string;

  constructor(readonly root: string) {
    this.runLock = join(root, PRIVATE_STATE, 'product-run.lock');
    this.stopFile = join(root, PRIVATE_STATE, 'product-stop');
  }

  exists = () => existsSync(join(this.root, RECORD));
  isRunning = () => lockHolder(this.runLock) !== undefined;

  /** Where the journal of a round is kept. Those of other rounds are of no more use, and go. */
  folderOfRound(round: number): string {
    const rounds = join(this.root, PRIVATE_STATE, 'product-rounds');
    for (const name of namesIn(rounds))
      if (name !== String(round)) rmSync(join(rounds, name), { recursive: true });
    return join(rounds, String(round));
  }

  load(): Product {
    const loaded = loadSealed<Product>(this.root, RECORD);
    if (loaded.status === 'ok') return loaded.value;
    throw precondition(`the product in ${this.root} cannot be opened: ${loaded.problem}`);
  }

  save(product: Product): Promise<void> {
    const path = join(this.root, RECORD);
    return persisting(cannotSave(path), () => replaceFile(path, sealed(product)));
  }

  copyOf(paths: readonly string[]): Record<string, string | null> {
    return Object.fromEntries(
      paths.map((path) => [path, readIfPresent(join(this.root, path))?.toString('base64') ?? null]),
    );
  }

  /** Puts back the files that differ from `copy`. The edits may be the owner's, so they are kept aside. */
  restore(copy: Record<string, string | null>): string[] {
    const aside = join(PRIVATE_STATE, 'set-aside', timestamp(Date.now()).replaceAll(':', '-'));
    return Object.entries(copy).flatMap(([path, before]) => {
      const file = join(this.root, path);
      const now = readIfPresent(file);
      if ((now?.toString('base64') ?? null) === before) return [];
      if (now) replaceFile(join(this.root, aside, path), now);
      ifPresent(() => rmSync(file));
      if (before !== null) replaceFile(file, Buffer.from(before, 'base64'));
      return `An edit of ${path} during the turn was undone${now ? `, and is kept in ${aside}` : ''}.`;
    });
  }
}
