import type { StageRecord } from '#domain/products/product';
import type { StageId } from '#domain/products/stages';
import { defineWorkflow } from '../engine/workflow';
import { build } from './building';
import { release, verify } from './finishing';
import { design, plan, research } from './preparing';
import type { StageRun } from './stage-run';

// biome-ignore lint/suspicious/noConfusingVoidType: a stage that adds nothing to its record returns nothing
const WORK: Record<StageId, (run: StageRun) => Promise<Partial<StageRecord> | void>> = {
  research,
  scope: plan,
  design,
  build,
  verify,
  release,
};

/** Takes a product through one stage. Its owner starts each, and approves what two of them write. */
export const productWorkflow = defineWorkflow({ name: 'product', version: 1 }, async (run: StageRun) => {
  const basis = run.checkout.basis();
  return { basis, ...(await WORK[run.checkout.stage](run)) };
});
