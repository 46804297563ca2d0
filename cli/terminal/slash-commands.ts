import yargs, { type Options } from 'yargs';
import { precondition } from '#domain/errors';
import { DEFAULT_ROLES } from '#domain/scoped/roles/catalog';
import { capture } from '#host/processes/capture';
import { createProduct, productsOn } from '#operations/products/catalog';
import {
  approveProduct,
  configureProduct,
  recoverProduct,
  reviewProduct,
} from '#operations/products/controls';
import { productView } from '#operations/products/observe';
import { describeAdapters } from '#operations/providers/adapters';
import { rolesOf } from '#operations/scoped/scope-facts';
import { PARSER_CONFIGURATION, UsageError } from '../command';
import { table } from '../output/table';
import { plain } from '../output/terminal';
import { CONFIGURE_OPTIONS, NEW_OPTIONS, settingsChangeOf } from '../products/options';
import { describeProduct, describeReview, listProducts, productTable, roleTable } from '../products/render';
import { adapterTable } from '../providers/render';
import type { Desk } from './desk';

const DAEMON_TIMEOUT_MS = 30_000;

interface SlashCommand {
  /** What follows its name. One without this takes nothing. */
  usage?: string;
  does: string;
  options?: Record<string, Options>;
  act(desk: Desk, words: string[]): unknown;
}

const parse = <Given extends Record<string, Options>>(words: string[], options: Given) =>
  yargs(words)
    .parserConfiguration(PARSER_CONFIGURATION)
    .options(options)
    .strictOptions()
    .help(false)
    .version(false)
    .fail((message, error) => {
      throw message ? new UsageError(message) : error;
    })
    .parseSync();

function theOnly(words: readonly (string | number)[], what: string): string {
  if (words.length === 1) return String(words[0]);
  throw new UsageError(`give one ${what}, and put quotes around text that has spaces`);
}

/** Shows what one of Foundry's own commands prints. The words are Foundry's, never the user's. */
async function showCommand(desk: Desk, ...words: string[]): Promise<void> {
  const argv = [...process.argv.slice(0, 2), ...words, ...desk.daemonFlags];
  const { stdout, stderr } = await capture(argv, {
    cwd: process.cwd(),
    env: process.env,
    timeoutMs: DAEMON_TIMEOUT_MS,
  });
  desk.say(plain(`${stdout}${stderr}`).trimEnd());
}

const adaptersAt = ({ shelf, selected }: Desk) =>
  describeAdapters(shelf.context, selected?.store.load().adapters ?? []);

export const SLASH_COMMANDS: Record<string, SlashCommand> = {
  '/help': {
    does: 'Show these commands',
    act: (desk) =>
      desk.say(
        table(
          Object.entries(SLASH_COMMANDS).map(([name, { usage = '', does }]) => [`${name} ${usage}`, does]),
        ),
      ),
  },
  '/projects': {
    does: 'List the products',
    async act(desk) {
      const products = await listProducts(desk.shelf);
      desk.say(products.length > 0 ? productTable(products) : 'No products. /new begins one.');
    },
  },
  '/new': {
    usage: 'NAME --idea TEXT --adapter NAME',
    does: 'Begin a product, and select it',
    options: NEW_OPTIONS,
    async act(desk, words) {
      const args = parse(words, NEW_OPTIONS);
      const { root } = await createProduct(desk.shelf, { ...args, name: theOnly(args._, 'name') });
      desk.select(root);
      await desk.sayWithNext(`Created ${root}.`);
    },
  },
  '/use': {
    usage: 'ID_OR_SLUG',
    does: 'Select a product',
    async act(desk, words) {
      desk.select(theOnly(words, 'product'));
      await desk.sayWithNext(describeProduct(await productView(desk.store)));
    },
  },
  '/status': {
    does: 'Show where it stands',
    act: async (desk) => desk.sayWithNext(describeProduct(await productView(desk.store))),
  },
  '/run': { does: 'Run until an approval, a failure or the end', act: (desk) => desk.startRun() },
  '/review': {
    does: 'Print what awaits approval, and its revision',
    async act(desk) {
      const review = await reviewProduct(desk.store);
      desk.shownRevision = review.revision;
      desk.say(`${describeReview(review)}\nNext: /approve, or edit ${review.path} and /review again`);
    },
  },
  '/approve': {
    does: 'Approve the revision that /review showed',
    async act(desk) {
      const { store, shownRevision } = desk;
      if (shownRevision === undefined)
        throw precondition('no revision has been shown; read it with /review first');
      desk.shownRevision = undefined;
      await desk.sayWithNext(await approveProduct(store, shownRevision));
    },
  },
  '/stop': { does: 'Stop its run (Ctrl+C does too)', act: (desk) => desk.stopSelected() },
  '/recover': {
    does: 'Clear up after a run that was cut short',
    act: async (desk) => desk.sayWithNext(await recoverProduct(desk.shelf.context, desk.store)),
  },
  '/configure': {
    usage: 'OPTIONS',
    does: 'Change its adapter, consent or roles',
    options: CONFIGURE_OPTIONS,
    async act(desk, words) {
      const args = parse(words, CONFIGURE_OPTIONS);
      if (args._.length > 0)
        throw new UsageError(`"${args._[0]}" is no option; /configure acts on the selected product`);
      await configureProduct(desk.shelf.context, desk.store, settingsChangeOf(args));
      await desk.sayWithNext(describeProduct(await productView(desk.store)));
    },
  },
  '/roles': {
    does: 'List the specialist roles',
    act: (desk) => desk.say(roleTable(desk.selected ? rolesOf(desk.store.root) : DEFAULT_ROLES)),
  },
  '/providers': { does: 'List the adapters', act: (desk) => desk.say(adapterTable(adaptersAt(desk))) },
  '/queue': { does: "Show the daemon's queue", act: (desk) => showCommand(desk, 'queue') },
  '/campaigns': { does: "List the daemon's campaigns", act: (desk) => showCommand(desk, 'campaign', 'list') },
  '/exit': { does: 'Stop any run, and leave', act: () => {} },
};

/** What may stand at the end of `line`. */
export function completions(desk: Desk, line: string): [string[], string] {
  const words = line.trimStart().split(/\s+/);
  const [name = '', last = ''] = [words[0], words.at(-1)];
  const candidates = () => {
    if (words.length === 1) return Object.keys(SLASH_COMMANDS);
    if (name === '/use') return productsOn(desk.shelf).map((product) => product.name);
    if (words.at(-2) === '--adapter') return adaptersAt(desk).map((adapter) => adapter.name);
    return Object.keys(SLASH_COMMANDS[name]?.options ?? {}).map((option) => `--${option}`);
  };
  try {
    return [candidates().filter((word) => word.startsWith(last)), last];
  } catch {
    // The command itself will name the file that cannot be read.
    return [[], last];
  }
}
