import { lstatSync, mkdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '#domain/errors';
import type { SavedProduct } from '#domain/housekeeping/manifest';
import { namesIn } from '../files/atomic';
import { PRIVATE_STATE } from '../scoped/private-state';

const OBJECTS = '.git/objects';

/** `name` is its path in the product. */
export type ProductEntry = { name: string; path: string } & (
  | { kind: 'file' }
  | { kind: 'link'; target: string }
  | { kind: 'unreadable'; cause: string }
);

/** A lock would stop the restored copy. In the product's own files, as in `yarn.lock`, the word means something else. */
const isLock = (name: string) =>
  name.endsWith('.lock') && ['.git/', `${PRIVATE_STATE}/`].some((folder) => name.startsWith(folder));

/**
 * A product's record, its `files`, and its git folder. Git's objects are listed last, so that whatever a run has
 * named in a record or a ref meanwhile is among them.
 */
export function* productEntries(root: string, files: readonly string[]): Generator<ProductEntry> {
  const seen = new Set<string>();
  function* visit(name: string): Generator<ProductEntry> {
    if (seen.has(name) || isLock(name)) return;
    seen.add(name);
    const path = join(root, name);
    try {
      const stats = lstatSync(path, { throwIfNoEntry: false });
      if (stats?.isFile()) yield { kind: 'file', name, path };
      else if (stats?.isSymbolicLink()) yield { kind: 'link', name, path, target: readlinkSync(path) };
      else if (stats?.isDirectory())
        for (const child of namesIn(path)) if (join(name, child) !== OBJECTS) yield* visit(join(name, child));
    } catch (error) {
      yield { kind: 'unreadable', name, path, cause: messageOf(error) };
    }
  }
  // Git lists a nested repository with a slash at its end.
  for (const name of [PRIVATE_STATE, ...files, '.git', OBJECTS]) yield* visit(name.replace(/\/$/, ''));
}

/** Gives an unpacked product what an archive of files cannot hold. */
export function completeProduct(products: string, { name, links }: SavedProduct): void {
  const root = join(products, name);
  // Git knows a repository by its `refs`, which is empty once they are packed.
  if (lstatSync(join(root, '.git'), { throwIfNoEntry: false })?.isDirectory())
    mkdirSync(join(root, '.git/refs'), { recursive: true, mode: 0o700 });
  // Every folder is made before any link, so that nothing is written through one.
  for (const { path } of links) mkdirSync(dirname(join(root, path)), { recursive: true, mode: 0o700 });
  for (const { path, target } of links) symlinkSync(target, join(root, path));
}
