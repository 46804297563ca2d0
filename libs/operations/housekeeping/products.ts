import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { FROM_BACKUP, type Inconsistency, problem, problemFrom } from '#domain/housekeeping/consistency';
import type { SavedProduct } from '#domain/housekeeping/manifest';
import { oneLine } from '#domain/text';
import { Git, gitComplaint } from '#host/git/git';
import { namesIn } from '#stores/files/atomic';
import { productEntries } from '#stores/housekeeping/product-files';
import type { Context } from '../context';
import { productsOn, shelfOf } from '../products/catalog';

/** Without this, git would take a repository above a damaged product for the product's. */
const OWN_REPOSITORY = ['--git-dir=.git'];

/** The home's products, each with the files that git does not ignore. Of one that git cannot read, all is saved. */
export async function productsToSave(context: Context) {
  const products: { saved: SavedProduct; files: string[] }[] = [];
  for (const { name, store } of productsOn(shelfOf(context))) {
    const files = await new Git(store.root)
      .list([...OWN_REPOSITORY, 'ls-files', '-z', '--cached', '--others', '--exclude-standard'])
      .catch(() => namesIn(store.root));
    const links = [...productEntries(store.root, files)].flatMap((entry) =>
      entry.kind === 'link' ? { path: entry.name, target: entry.target } : [],
    );
    products.push({ saved: { name, path: store.root, links }, files });
  }
  return products;
}

/** Points the projects that are registered at the first path of a pair to the second. */
export async function moveProjects({ registry }: Context, moves: readonly [from: string, to: string][]) {
  const targets = new Map(moves);
  if (!registry.list().some(({ path }) => targets.has(path))) return;
  await registry.update((projects) => {
    for (const project of projects) project.path = targets.get(project.path) ?? project.path;
  });
}

/** The real path that a file will have, whose folders may not exist yet. */
export function futurePath(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(futurePath(dirname(path)), basename(path));
}

export async function* checkProducts(context: Context): AsyncGenerator<Inconsistency> {
  for (const { store, problem: unreadable } of productsOn(shelfOf(context))) {
    if (unreadable) yield problemFrom('unreadable_store', `${unreadable}; ${FROM_BACKUP}`);
    const checked = await new Git(store.root).attempt([
      ...OWN_REPOSITORY,
      'fsck',
      '--connectivity-only',
      '--no-dangling',
    ]);
    if (checked.code !== 0)
      yield problem(
        'broken_product',
        `the repository of ${store.root} is damaged (${oneLine(gitComplaint(checked), 200)})`,
        FROM_BACKUP,
      );
  }
}
