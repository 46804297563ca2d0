import { hashOf } from '../scoped/artifacts';
import type { ListedItem } from './documents';
import { lacksConsent, type Product } from './product';
import { IDEA, STAGE_IDS, STAGES, type StageId, stagesBefore } from './stages';

export type ProductStatus =
  | 'ready'
  | 'awaiting_approval'
  | 'running'
  | 'interrupted'
  | 'failed'
  | 'reviewed'
  | 'shipping'
  | 'completed'
  | 'recovery_required';

/** A product as it is on disk now. */
export interface ProductFacts {
  product: Product;
  /** The SHA-256 of each document that exists, by its path. */
  revisions: Record<string, string | undefined>;
  /** Empty if tasks.md cannot be read. */
  tasks: ListedItem[];
  /** A hash of the files that were tested. It is taken only between Test and Ship. */
  code?: string;
  running: boolean;
}

export interface Standing {
  status: ProductStatus;
  /** The first stage that is not done and approved. */
  stage?: StageId;
  /** Of the document that awaits approval. */
  revision?: string;
}

export const taskKey = ({ id, text }: ListedItem) => hashOf([id, text]).slice(0, 24);

/** A stage rests on every document before it, and Test on the code too. */
export function basisOf(
  stage: StageId,
  { revisions, code }: Pick<ProductFacts, 'revisions' | 'code'>,
): string {
  const documents = [IDEA, ...stagesBefore(stage).flatMap((id) => STAGES[id].documents)];
  return hashOf([documents.map((path) => revisions[path] ?? null), stage === 'verify' ? code : null]);
}

const pendingTasks = ({ product, tasks }: ProductFacts) =>
  tasks.filter((task) => !product.build?.done[taskKey(task)]);

function isMade(stage: StageId, facts: ProductFacts): boolean {
  const { product, revisions, tasks } = facts;
  // A finished product goes on to be worked on, and its history stands.
  if (stage === 'verify' && product.stages.release?.basis === basisOf('release', facts)) return true;
  if (product.stages[stage]?.basis !== basisOf(stage, facts)) return false;
  if (STAGES[stage].documents.some((path) => revisions[path] === undefined)) return false;
  if (stage === 'verify') return product.stages.verify?.report === revisions[STAGES.verify.documents[0]];
  return (
    stage !== 'build' || (tasks.length > 0 && pendingTasks(facts).length === 0 && !product.build?.findings)
  );
}

function position(facts: ProductFacts): Standing {
  for (const stage of STAGE_IDS) {
    if (!isMade(stage, facts)) return { status: stage === 'release' ? 'reviewed' : 'ready', stage };
    const revision = facts.revisions[STAGES[stage].documents[0]];
    if (STAGES[stage].needsApproval && facts.product.stages[stage]?.approval?.revision !== revision)
      return { status: 'awaiting_approval', stage, revision };
  }
  return { status: 'completed' };
}

export function standingOf(facts: ProductFacts): Standing {
  const { activity, setback } = facts.product;
  if (activity) {
    const busy = activity.stage === 'release' ? 'shipping' : 'running';
    return { status: facts.running ? busy : 'recovery_required', stage: activity.stage };
  }
  const now = position(facts);
  // A failed Test sends the product back to Build, and is still the news there.
  const applies = setback?.stage === now.stage || (setback?.stage === 'verify' && now.stage === 'build');
  return setback && applies && now.status !== 'awaiting_approval' ? { ...now, status: setback.kind } : now;
}

export function stageStates({ stage, status }: Standing) {
  const reached = stage === undefined ? STAGE_IDS.length : STAGE_IDS.indexOf(stage);
  return STAGE_IDS.map((id, index) => ({
    id,
    status: index < reached ? 'done' : index > reached ? 'pending' : status === 'reviewed' ? 'ready' : status,
  }));
}

export type NextStep = 'run' | 'consent' | 'review' | 'wait' | 'recover' | 'register';

export function nextStep({ status }: Standing, { settings }: Product): NextStep {
  if (status === 'completed') return 'register';
  if (status === 'awaiting_approval') return 'review';
  if (status === 'recovery_required') return 'recover';
  if (status === 'running' || status === 'shipping') return 'wait';
  return lacksConsent(settings) ? 'consent' : 'run';
}
