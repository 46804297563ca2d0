import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { decodeText } from '#domain/documents/decode';
import { precondition } from '#domain/errors';
import { sha256 } from '#domain/ids';
import { checkDesign, parseCriteria } from '#domain/products/documents';
import { reconfigured, type SettingsChange } from '#domain/products/product';
import { PLAN, STAGES } from '#domain/products/stages';
import { type ProductFacts, standingOf } from '#domain/products/standing';
import { isUncertain } from '#domain/providers/task';
import { timestamp } from '#domain/time';
import { awakeLimit } from '#stores/awake-clock';
import { lockFile } from '#stores/files/lock';
import type { ProductStore } from '#stores/products/product-store';
import { ProviderTaskStore } from '#stores/providers/task-store';
import { readPlainFile } from '#stores/scoped/plain-files';
import type { Context } from '../context';
import { providerNamed } from '../providers/adapters';
import { reconcileTask } from '../providers/settle-task';
import { rolesOf } from '../scoped/scope-facts';
import { observeProduct, readDocument } from './observe';

const STOP_WAIT_MS = 30_000;
/** Outlasts a reader's look at the lock, and another short change. */
const LOCK_WAIT_MS = 1000;

/** Every change of a product is made under its run lock, so that none can fall into a run. */
export async function changeProduct<T>(
  store: ProductStore,
  change: (facts: ProductFacts) => Promise<T>,
): Promise<T> {
  const { slug } = store.load();
  const lock = await lockFile(store.runLock, { waitMs: LOCK_WAIT_MS }).catch((error: unknown) => {
    throw store.isRunning()
      ? precondition(`${slug} is running; wait, or run \`foundry stop ${slug}\``)
      : error;
  });
  try {
    return await change({ ...(await observeProduct(store)), running: false });
  } finally {
    lock.release();
  }
}

export const configureProduct = (context: Context, store: ProductStore, change: SettingsChange) =>
  changeProduct(store, ({ product }) => {
    const provider = providerNamed(context, product.adapters, change.adapter ?? product.settings.adapter);
    return store.save({
      ...product,
      settings: reconfigured(product.settings, change, provider, rolesOf(store.root)),
    });
  });

function pendingApproval(facts: ProductFacts) {
  const { status, stage, revision } = standingOf(facts);
  if (status === 'awaiting_approval' && stage && revision)
    return { stage, revision, path: STAGES[stage].documents[0] };
  const { slug } = facts.product;
  throw precondition(
    `nothing of ${slug} awaits approval, as it is ${status}; see \`foundry status ${slug}\``,
  );
}

/** The revision is of the very bytes that are shown. */
export async function reviewProduct(store: ProductStore) {
  const facts = await observeProduct(store);
  const { stage, path } = pendingApproval(facts);
  const bytes = readPlainFile(store.root, path);
  return {
    slug: facts.product.slug,
    stage,
    label: STAGES[stage].label,
    path,
    revision: sha256(bytes),
    content: decodeText(path, bytes),
  };
}

export const approveProduct = (store: ProductStore, revision: string) =>
  changeProduct(store, async (facts) => {
    const { product } = facts;
    const pending = pendingApproval(facts);
    const record = product.stages[pending.stage];
    if (revision !== pending.revision || !record)
      throw precondition(
        `that revision is stale, or not the whole of the ${STAGES[pending.stage].label}'s; run \`foundry review ${product.slug}\`, and approve the one that it prints`,
      );
    const criteria = parseCriteria(readDocument(store.root, PLAN));
    if (pending.stage === 'design') checkDesign(readDocument(store.root, pending.path), criteria);
    const approval = { revision, approved_at: timestamp(Date.now()) };
    await store.save({ ...product, stages: { ...product.stages, [pending.stage]: { ...record, approval } } });
    return `Approved the ${STAGES[pending.stage].label}.`;
  });

/** Returns once the run has let go, which it does only after its processes have ended. */
export async function stopProduct(store: ProductStore): Promise<string> {
  const { slug } = store.load();
  if (!store.isRunning()) return `${slug} is not running.`;
  for (const waitedEnough = awakeLimit(STOP_WAIT_MS); store.isRunning(); await sleep(25)) {
    // Written again and again, since a run that is only just starting clears it.
    writeFileSync(store.stopFile, '');
    if (waitedEnough())
      throw precondition(
        `${slug} was asked to stop, and has not confirmed it; see \`foundry status ${slug}\``,
      );
  }
  return store.load().activity ? 'The stop is not confirmed.' : 'Stopped. Its files stay as they are.';
}

/** Makes sure that nothing of an earlier run lives, and undoes what its last turn may not have changed. It launches nothing. */
export const recoverProduct = (context: Context, store: ProductStore) =>
  changeProduct(store, async ({ product }) => {
    const site = { context, tasks: new ProviderTaskStore(store.root), project: product.slug };
    const notes: string[] = [];
    for (const { id, status } of site.tasks.list().filter(isUncertain))
      notes.push(
        `${id} was ${status}. Nothing of it runs now, and it is ${(await reconcileTask(site, id)).status}.`,
      );
    if (!product.activity) return notes.join('\n') || `${product.slug} needs no recovery.`;
    const { stage, guarded = {} } = product.activity;
    notes.push(...store.restore(guarded));
    const setback = { stage, kind: 'interrupted', message: 'its last run was cut short' } as const;
    await store.save({ ...product, activity: undefined, setback });
    return [
      ...notes,
      `Recovered. ${STAGES[stage].label} is not done; its completed turns will not be paid for again.`,
    ].join('\n');
  });
