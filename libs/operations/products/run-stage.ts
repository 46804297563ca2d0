import { existsSync, rmSync } from 'node:fs';
import { FoundryError, messageOf, precondition } from '#domain/errors';
import { newRootEvent } from '#domain/events/event';
import { lacksConsent, type Product, roleFor } from '#domain/products/product';
import { DOCUMENTS, IDEA, STAGES, type StageId, stagesBefore } from '#domain/products/stages';
import { type ProductFacts, standingOf } from '#domain/products/standing';
import { agentShortfall } from '#domain/providers/offer';
import { checkBillingMode } from '#domain/providers/request';
import { timestamp } from '#domain/time';
import { Stopped } from '#host/processes/supervision';
import { commitFiles } from '#host/products/repository';
import type { ProductStore } from '#stores/products/product-store';
import { runFolderAt } from '#stores/runs/run-folder';
import { RunJournal } from '#stores/runs/run-journal';
import type { Context } from '../context';
import { StepFailed } from '../engine/run';
import { providerNamed } from '../providers/adapters';
import { rolesOf } from '../scoped/scope-facts';
import { ProductCheckout, type RunObserver, Unanswered, Uncertain } from './checkout';
import { changeProduct } from './controls';
import { readDocument } from './observe';
import { productWorkflow } from './product-workflow';
import { StageRun } from './stage-run';

const STOP_POLL_MS = 100;

export interface StageOutcome {
  stage: StageId;
  success: boolean;
  message: string;
}

function stageToRun(facts: ProductFacts): StageId {
  const { slug, settings } = facts.product;
  const { status, stage } = standingOf(facts);
  if (stage === undefined)
    throw precondition(`${slug} is completed; edit one of its documents to go on from there`);
  if (status === 'recovery_required')
    throw precondition(`the last run of ${slug} was cut short; run \`foundry recover ${slug}\``);
  if (status === 'awaiting_approval')
    throw precondition(`the ${STAGES[stage].label} awaits your approval; run \`foundry review ${slug}\``);
  if (lacksConsent(settings))
    throw precondition(
      `a run would use your ${settings.adapter} ${settings.billing.mode}; consent with \`foundry configure ${slug} --confirmed\``,
    );
  return stage;
}

/** Runs the product's next stage, and no other. A stage that fails is an answer, not an error. */
export const runStage = (context: Context, store: ProductStore, observer: RunObserver, signal: AbortSignal) =>
  changeProduct(store, async (facts): Promise<StageOutcome> => {
    const { product } = facts;
    const stage = stageToRun(facts);
    const provider = providerNamed(context, product.adapters, product.settings.adapter);
    const shortfall = agentShortfall(provider);
    if (shortfall) throw precondition(shortfall);
    checkBillingMode(provider, product.settings.billing.mode);
    readDocument(store.root, IDEA);
    const cast = { provider, role: roleFor(product.settings, stage, rolesOf(store.root)) };

    // A stage may write over a document that the owner has edited, and git then still has the edit.
    await commitFiles(context, store.root, DOCUMENTS, `Record the documents before ${STAGES[stage].label}`);
    rmSync(store.stopFile, { force: true });
    const asked = new AbortController();
    const watching = setInterval(() => existsSync(store.stopFile) && asked.abort(), STOP_POLL_MS);
    const checkout = new ProductCheckout(
      context,
      store,
      product,
      stage,
      cast,
      AbortSignal.any([signal, asked.signal]),
      observer,
    );
    try {
      await checkout.update({
        activity: { stage, started_at: timestamp(Date.now()) },
        setback: undefined,
        stages: Object.fromEntries(stagesBefore(stage).map((id) => [id, product.stages[id]])),
        build: stagesBefore('build').includes(stage) ? undefined : product.build,
      });
      return await carryOut(checkout, await openRun(context, store, checkout));
    } finally {
      clearInterval(watching);
    }
  });

/** A round has one journal, which every run of it carries on. */
async function openRun(context: Context, store: ProductStore, checkout: ProductCheckout): Promise<StageRun> {
  const { round, slug } = checkout.product;
  const folder = runFolderAt(store.folderOfRound(round));
  const root = newRootEvent({ event_type: 'product_run_started', project: slug, payload: {} }, Date.now());
  const journal = new RunJournal(folder, root);
  await journal.claim('foundry run', productWorkflow);
  return new StageRun(checkout, context, journal, folder);
}

async function carryOut(checkout: ProductCheckout, run: StageRun): Promise<StageOutcome> {
  const { stage } = checkout;
  const { label, documents } = STAGES[stage];
  const end = (changes: Partial<Product>) =>
    checkout.update({ activity: undefined, round: checkout.product.round + 1, ...changes });
  try {
    const record = { ...(await productWorkflow.execute(run)), completed_at: timestamp(Date.now()) };
    await end({ stages: { ...checkout.product.stages, [stage]: record } });
    return { stage, success: true, message: `${label} is done: ${documents[0]}` };
  } catch (thrown) {
    // The turn stays unfinished in the journal, so the next run asks it again.
    const error = thrown instanceof StepFailed ? thrown.cause : thrown;
    if (error instanceof Uncertain)
      return { stage, success: false, message: `${label} has an uncertain outcome. ${error.message}` };
    if (error instanceof Stopped) {
      await end({
        round: checkout.product.round,
        setback: { stage, kind: 'interrupted', message: 'it was stopped' },
      });
      return { stage, success: false, message: `${label} was stopped, and nothing of it runs.` };
    }
    if (!(error instanceof FoundryError || error instanceof Unanswered)) throw error;
    const sameRound = error instanceof Unanswered && { round: checkout.product.round };
    await end({ ...sameRound, setback: { stage, kind: 'failed', message: messageOf(error) } });
    return { stage, success: false, message: `${label} failed: ${messageOf(error)}` };
  }
}
