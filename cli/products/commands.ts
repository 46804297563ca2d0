import type { Argv } from 'yargs';
import { DEFAULT_ROLES } from '#domain/scoped/roles/catalog';
import { type Context, openLocalContext } from '#operations/context';
import { createProduct, findProduct, openProduct, shelfOf } from '#operations/products/catalog';
import {
  approveProduct,
  configureProduct,
  recoverProduct,
  reviewProduct,
  stopProduct,
} from '#operations/products/controls';
import { productView } from '#operations/products/observe';
import { runStage } from '#operations/products/run-stage';
import { describeAdapters, readAdapters } from '#operations/providers/adapters';
import { rolesOf } from '#operations/scoped/scope-facts';
import type { ProductStore } from '#stores/products/product-store';
import { defineCommand, type GlobalOptions, requiredOption, textOption, UsageError } from '../command';
import { withProgress } from '../output/progress';
import { plain, plainLine, print, printJson, show } from '../output/terminal';
import { adapterTable } from '../providers/render';
import { untilInterrupted } from '../scoped/open';
import { CONFIGURE_OPTIONS, NEW_OPTIONS, PRODUCTS_DIR_OPTION, settingsChangeOf } from './options';
import {
  describeNext,
  describeProduct,
  describeReview,
  inShell,
  listProducts,
  productTable,
  roleTable,
} from './render';

type ShelfOptions = GlobalOptions & { 'products-dir': string | undefined };

const PRODUCT = { type: 'string', describe: 'Its slug, id or path' } as const;
const onShelf = (yargs: Argv<GlobalOptions>) => yargs.option('products-dir', PRODUCTS_DIR_OPTION);
const ofProduct = (yargs: Argv<GlobalOptions>, example: string) =>
  onShelf(yargs)
    .positional('product', { ...PRODUCT, demandOption: true })
    .example(`foundry ${example}`, '');

const shelfFor = (args: ShelfOptions) => shelfOf(openLocalContext(process.env), args['products-dir']);

/** Says what was done and what comes next. What reports no success exits 1. */
async function showProduct(
  args: ShelfOptions,
  store: ProductStore,
  outcome: { message?: string; success?: boolean; ran?: string },
) {
  const view = await productView(store);
  if (args.json) printJson({ ...view, ...outcome });
  else {
    print(outcome.message === undefined ? `${describeProduct(view)}\n` : plain(outcome.message));
    print(describeNext(view, inShell(view.slug, args['products-dir'])));
  }
  if (outcome.success === false) process.exitCode = 1;
}

async function changeAndShow(
  args: ShelfOptions & { product: string },
  change: (context: Context, store: ProductStore) => Promise<string>,
) {
  const shelf = shelfFor(args);
  const store = openProduct(shelf, args.product);
  await showProduct(args, store, { message: await change(shelf.context, store) });
}

/** For `foundry status`, which takes other things too. Tells whether `given` was a product. */
export async function showIfProduct(args: ShelfOptions, given: string): Promise<boolean> {
  const shelf = shelfFor(args);
  const store =
    args['products-dir'] === undefined && !/^\.{0,2}\//.test(given)
      ? findProduct(shelf, given)
      : openProduct(shelf, given);
  if (store) await showProduct(args, store, {});
  return store !== undefined;
}

export const newCommand = defineCommand({
  command: 'new <name>',
  describe: 'Begin a product from an idea, in a new git repository',
  builder: (yargs) =>
    onShelf(yargs)
      .positional('name', { type: 'string', demandOption: true })
      .options(NEW_OPTIONS)
      .example('foundry new reading-list --idea "A CLI that keeps my reading list" --adapter claude', ''),
  async handler(args) {
    const store = await createProduct(shelfFor(args), args);
    await showProduct(args, store, { message: `Created ${store.root}.` });
  },
});

export const listCommand = defineCommand({
  command: 'list',
  describe: 'List the products',
  builder: (yargs) => onShelf(yargs).example('foundry list', ''),
  async handler(args) {
    const products = await listProducts(shelfFor(args));
    const none = 'No products. `foundry new` begins one.';
    show(args, { products }, products.length > 0 ? productTable(products) : none);
  },
});

export const configureCommand = defineCommand({
  command: 'configure <product>',
  describe: "Change a product's adapter, billing consent or roles",
  builder: (yargs) =>
    ofProduct(yargs, 'configure reading-list --billing subscription --confirmed').options(CONFIGURE_OPTIONS),
  handler: (args) =>
    changeAndShow(args, async (context, store) => {
      await configureProduct(context, store, settingsChangeOf(args));
      return describeProduct(await productView(store));
    }),
});

export const runCommand = defineCommand({
  command: 'run <product>',
  describe: "Run a product's next stage",
  builder: (yargs) => ofProduct(yargs, 'run reading-list'),
  async handler(args) {
    const shelf = shelfFor(args);
    const store = openProduct(shelf, args.product);
    const { stage, ...outcome } = await withProgress(args, (progress) => {
      const observer = {
        begin: (name: string) => progress.begin(name),
        line: (text: string) => progress.line(plainLine(text)),
      };
      return runStage(shelf.context, store, observer, untilInterrupted());
    });
    await showProduct(args, store, { ...outcome, ran: stage });
  },
});

export const reviewCommand = defineCommand({
  command: 'review <product>',
  describe: 'Print the Plan or Design that awaits approval, and its revision',
  builder: (yargs) => ofProduct(yargs, 'review reading-list'),
  async handler(args) {
    const review = await reviewProduct(openProduct(shelfFor(args), args.product));
    if (args.json) return printJson(review);
    print(describeReview(review));
    print(`Next: ${inShell(review.slug, args['products-dir'])('approve', `--revision ${review.revision}`)}`);
  },
});

export const approveCommand = defineCommand({
  command: 'approve <product>',
  describe: 'Approve exactly the revision that you reviewed',
  builder: (yargs) =>
    ofProduct(yargs, 'approve reading-list --revision HASH').option(
      'revision',
      requiredOption('All 64 characters, from `foundry review`'),
    ),
  handler: (args) => changeAndShow(args, (_context, store) => approveProduct(store, args.revision)),
});

export const stopCommand = defineCommand({
  command: 'stop <product>',
  describe: "Stop a product's run, and wait until that is confirmed",
  builder: (yargs) => ofProduct(yargs, 'stop reading-list'),
  async handler(args) {
    const store = openProduct(shelfFor(args), args.product);
    const message = await stopProduct(store);
    await showProduct(args, store, { message, success: store.load().activity === undefined });
  },
});

export const recoverCommand = defineCommand({
  command: 'recover <product>',
  describe: "Clear up after a product's run that was cut short",
  builder: (yargs) => ofProduct(yargs, 'recover reading-list'),
  handler: (args) => changeAndShow(args, recoverProduct),
});

export const rolesCommand = defineCommand({
  command: 'roles [product]',
  describe: "List the built-in specialist roles, or a product's own",
  builder: (yargs) => onShelf(yargs).positional('product', PRODUCT).example('foundry roles', ''),
  handler(args) {
    const roles =
      args.product === undefined ? DEFAULT_ROLES : rolesOf(openProduct(shelfFor(args), args.product).root);
    show(args, { roles }, roleTable(roles));
  },
});

export const providersCommand = defineCommand({
  command: 'providers [product]',
  describe: 'List the adapters that a product can use',
  builder: (yargs) =>
    onShelf(yargs)
      .positional('product', PRODUCT)
      .option('providers', textOption('A providers.json to look at; nothing in it is run'))
      .example('foundry providers --providers ./providers.json', ''),
  handler(args) {
    if (args.product !== undefined && args.providers !== undefined)
      throw new UsageError("--providers cannot override a saved product's registry; give one or the other");
    const shelf = shelfFor(args);
    const saved = args.product === undefined ? [] : openProduct(shelf, args.product).load().adapters;
    const adapters = describeAdapters(
      shelf.context,
      args.providers === undefined ? saved : readAdapters(args.providers),
    );
    show(args, { adapters }, adapterTable(adapters));
  },
});
