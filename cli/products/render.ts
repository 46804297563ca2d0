import type { NextStep } from '#domain/products/standing';
import type { Role } from '#domain/scoped/roles/role';
import { describeSpend } from '#domain/spend/describe';
import { shellWord } from '#domain/text';
import { productsOn, type Shelf } from '#operations/products/catalog';
import type { reviewProduct } from '#operations/products/controls';
import { type ProductView, productView } from '#operations/products/observe';
import { fields, table } from '../output/table';
import { colors, plain, plainLine } from '../output/terminal';

/** Spells a product command, as it is typed in a shell or in the interactive terminal. */
export type Spelling = (verb: string, flags?: string) => string;

export const inShell =
  (slug: string, folder?: string): Spelling =>
  (verb, flags) =>
    ['foundry', verb, slug, flags, folder && `--products-dir ${shellWord(folder)}`].filter(Boolean).join(' ');

export function describeNext({ next_step, settings, path }: ProductView, spell: Spelling): string {
  const steps: Record<NextStep, string> = {
    run: spell('run'),
    consent: `${spell('configure', '--confirmed')}, which lets runs use your ${settings.adapter} ${settings.billing.mode}`,
    review: spell('review'),
    wait: `wait, or ${spell('stop')}`,
    recover: spell('recover'),
    register: `foundry registry add ${shellWord(path)} --agent ${shellWord(settings.adapter)}, to go on with tasks and campaigns`,
  };
  return plainLine(`Next: ${steps[next_step]}`);
}

export function describeProduct(view: ProductView): string {
  const { name, id, path, status, problem, settings, stages, tasks, spend } = view;
  const { adapter, model, reasoning, billing } = settings;
  const consent = billing.mode === 'local' ? '' : billing.confirmed ? ', with consent' : ', without consent';
  return [
    fields({
      Product: `${name} (${id})`,
      Folder: path,
      Status: problem ? `${status}: ${problem}` : status,
      Adapter: [adapter, model, reasoning].filter(Boolean).join(', '),
      Billing: billing.mode + consent,
      Used: spend ? describeSpend(spend) : undefined,
    }),
    table(
      stages.map((stage) => [
        stage.label,
        stage.status,
        stage.role,
        stage.status === 'pending' || !stage.revision ? '' : stage.document,
      ]),
      ['STAGE', 'STATUS', 'ROLE', 'DOCUMENT'],
    ),
    ...(tasks.length > 0
      ? [table(tasks.map((task) => [task.id, task.status, plainLine(task.text, 70)]))]
      : []),
  ].join('\n\n');
}

export const describeReview = ({
  label,
  path,
  revision,
  content,
}: Awaited<ReturnType<typeof reviewProduct>>) =>
  `${colors.bold(`${label}: ${path}`)}\n\n${plain(content).trimEnd()}\n\nRevision: ${revision}`;

export const roleTable = (roles: readonly Role[]) =>
  table(
    roles.map(({ name, sandbox, description }) => [name, sandbox, description]),
    ['ROLE', 'SANDBOX', 'DOES'],
  );

export async function listProducts(shelf: Shelf) {
  const rows = [];
  for (const { name, store, problem } of productsOn(shelf))
    rows.push(
      problem ? { slug: name, path: store.root, status: 'unreadable', problem } : await productView(store),
    );
  return rows;
}

export const productTable = (products: Awaited<ReturnType<typeof listProducts>>) =>
  table(
    products.map((product) => [
      product.slug,
      product.status,
      ...('stages' in product
        ? [product.stages.find(({ id }) => id === product.stage)?.label ?? '', product.settings.adapter]
        : [product.problem]),
    ]),
    ['PRODUCT', 'STATUS', 'STAGE', 'ADAPTER'],
  );
