import { existsSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { FoundryError, hasCode, invalid, messageOf, notFound } from '#domain/errors';
import { PROJECT_FILE } from '#domain/gates/definitions';
import { randomHex } from '#domain/ids';
import { checkSize } from '#domain/limits';
import { type Product, settingsFor, slugOf } from '#domain/products/product';
import { IDEA } from '#domain/products/stages';
import { didYouMean } from '#domain/text';
import { timestamp } from '#domain/time';
import { Git } from '#host/git/git';
import { commitFirst } from '#host/products/repository';
import { makeFolder, namesIn, replaceFile, syncFolder } from '#stores/files/atomic';
import { cannotSave, persisting, writeStore } from '#stores/files/json-store';
import { ProductStore } from '#stores/products/product-store';
import type { Context } from '../context';
import { providerNamed, readAdapters } from '../providers/adapters';
import { initWorkspace } from '../scoped/install/init';

/** A folder of products. */
export interface Shelf {
  context: Context;
  folder: string;
}

export const shelfOf = (context: Context, folder?: string): Shelf => ({
  context,
  folder: folder ? resolve(folder) : context.home.products,
});

export interface NewProduct {
  name: string;
  idea: string;
  adapter: string;
  /** The path of a registry, which is saved with the product. */
  providers?: string;
  model?: string;
  reasoning?: string;
}

/** Made beside its place and then moved there, so that a product exists whole or not at all. */
export async function createProduct({ context, folder }: Shelf, request: NewProduct): Promise<ProductStore> {
  const { name, idea, model, reasoning } = request;
  const slug = slugOf(name);
  if (idea.trim() === '') throw invalid('the idea is empty; say in a sentence or two what to build');
  checkSize('the idea', Buffer.byteLength(idea));
  const adapters = request.providers === undefined ? [] : readAdapters(request.providers);
  const settings = settingsFor(providerNamed(context, adapters, request.adapter), { model, reasoning });
  const taken = new FoundryError(
    'ALREADY_EXISTS',
    `${join(folder, slug)} already exists; choose another name`,
  );
  if (existsSync(join(folder, slug))) throw taken;
  const product: Product = {
    version: 1,
    id: `prd_${randomHex(16)}`,
    name,
    slug,
    created_at: timestamp(Date.now()),
    settings,
    adapters,
    stages: {},
    round: 1,
  };
  return persisting(cannotSave(join(folder, slug)), async () => {
    makeFolder(folder);
    const [draft, root] = [join(realpathSync(folder), `.${product.id}`), join(realpathSync(folder), slug)];
    try {
      replaceFile(join(draft, IDEA), `# The idea of ${name}\n\n${idea.trim()}\n`);
      writeStore(join(draft, PROJECT_FILE), { name: slug, checks: [] });
      await new Git(draft).run(['init', '--quiet', '--initial-branch=main']);
      await initWorkspace({ root: draft, env: context.env }, {});
      await commitFirst(draft, 'Record the idea\n');
      await new ProductStore(draft).save(product);
      renameSync(draft, root);
      syncFolder(folder);
      return new ProductStore(root);
    } catch (error) {
      rmSync(draft, { recursive: true, force: true });
      throw hasCode(error, 'ENOTEMPTY', 'EEXIST') ? taken : error;
    }
  });
}

/** One that cannot be read is listed with its problem, and hides no other. */
export function productsOn({
  folder,
}: Shelf): { name: string; store: ProductStore; id?: string; problem?: string }[] {
  return namesIn(folder)
    .filter((name) => !name.startsWith('.') && new ProductStore(join(folder, name)).exists())
    .map((name) => {
      const store = new ProductStore(realpathSync(join(folder, name)));
      try {
        return { name, store, id: store.load().id };
      } catch (error) {
        return { name, store, problem: messageOf(error) };
      }
    });
}

/** By its slug, its id, its name or its path. */
export function findProduct(shelf: Shelf, given: string): ProductStore | undefined {
  if (given.includes('/') || given === '.') {
    const store = new ProductStore(resolve(given));
    return store.exists() ? new ProductStore(realpathSync(given)) : undefined;
  }
  const products = productsOn(shelf);
  const exact = products.find(({ name, id }) => name === given || id === given);
  return (exact ?? products.find(({ store, id }) => id && store.load().name === given))?.store;
}

export function openProduct(shelf: Shelf, given: string): ProductStore {
  const store = findProduct(shelf, given);
  if (store) return store;
  const hint = didYouMean(
    given,
    productsOn(shelf).map(({ name }) => name),
  );
  throw notFound(`${shelf.folder} has no product "${given}"${hint}; \`foundry list\` shows them`);
}
