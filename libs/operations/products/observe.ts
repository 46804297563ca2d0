import { totalSpend } from '#domain/agents/cost';
import { decodeText } from '#domain/documents/decode';
import { type ListedItem, parseTasks } from '#domain/products/documents';
import { roleNameFor } from '#domain/products/product';
import { DOCUMENTS, STAGES, SUMMARY, TASKS, VERIFICATION } from '#domain/products/stages';
import { nextStep, type ProductFacts, stageStates, standingOf, taskKey } from '#domain/products/standing';
import { hashOfFiles } from '#host/products/repository';
import type { ProductStore } from '#stores/products/product-store';
import { ProviderTaskStore } from '#stores/providers/task-store';
import { readPlainFile } from '#stores/scoped/plain-files';
import { load } from '#stores/scoped/sealed';

export const readDocument = (root: string, path: string) => decodeText(path, readPlainFile(root, path));

/** The files that Test and Ship write are no part of what was tested. */
export const hashOfCode = (root: string) => hashOfFiles(root, [VERIFICATION, SUMMARY]);

export const revisionsIn = (root: string) =>
  Object.fromEntries(DOCUMENTS.map((path) => [path, load(root, path, () => undefined).sha256]));

const tasksIn = (root: string): ListedItem[] =>
  load(root, TASKS, (bytes) => parseTasks(decodeText(TASKS, bytes))).value ?? [];

export async function observeProduct(store: ProductStore): Promise<ProductFacts> {
  const { root } = store;
  // Asked twice, since a run saves its activity after it takes the lock, and clears it before it lets go.
  const wasRunning = store.isRunning();
  const product = store.load();
  const running = wasRunning || store.isRunning();
  const awaitsShipping = product.stages.verify && !product.activity;
  return {
    product,
    running,
    revisions: revisionsIn(root),
    tasks: tasksIn(root),
    code: awaitsShipping ? await hashOfCode(root) : undefined,
  };
}

/** What `status` shows. Reading it changes nothing. */
export async function productView(store: ProductStore) {
  const facts = await observeProduct(store);
  const { product, revisions } = facts;
  const { id, name, slug, created_at, settings, setback } = product;
  const standing = standingOf(facts);
  const states = stageStates(standing);
  const hasReachedBuild = states.find((state) => state.id === 'build')?.status !== 'pending';
  return {
    id,
    name,
    slug,
    path: store.root,
    created_at,
    status: standing.status,
    stage: standing.stage ?? null,
    pending_revision: standing.revision ?? null,
    problem: standing.status === setback?.kind ? setback.message : null,
    next_step: nextStep(standing, product),
    settings,
    stages: states.map((state) => {
      const [document] = STAGES[state.id].documents;
      const { receipt, commit } = (state.status === 'done' && product.stages[state.id]) || {};
      const { label } = STAGES[state.id];
      return {
        ...state,
        label,
        role: roleNameFor(settings, state.id),
        document,
        revision: revisions[document] ?? null,
        receipt,
        commit,
      };
    }),
    tasks: (hasReachedBuild ? facts.tasks : []).map((task) => {
      const done = product.build?.done[taskKey(task)];
      return { ...task, status: done ? 'done' : 'pending', ...done };
    }),
    spend: totalSpend(new ProviderTaskStore(store.root).list().flatMap(({ attempts }) => attempts)) ?? null,
  };
}

export type ProductView = Awaited<ReturnType<typeof productView>>;
