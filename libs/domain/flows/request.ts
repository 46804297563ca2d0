import { listOf, NONBLANK, type Schema } from '../documents/schema';
import { NAMES, settings } from './config/fields';

/** A person's answers at a human appraisal. */
export interface Rulings {
  /** Resolves all that `settled` does not name. */
  approve?: boolean;
  settled?: { id: string; state: 'resolved' | 'rejected' }[];
  reason?: string;
  raised?: { file?: string; text: string }[];
}

export interface FlowRun {
  flow: string;
  /** Where it starts, if not at the flow's first cycle whose inputs are there. */
  cycle?: string;
  rulings?: Rulings;
}

export const RULINGS_SCHEMA: Schema = settings({
  approve: { type: 'boolean' },
  settled: listOf(settings({ id: NONBLANK, state: { enum: ['resolved', 'rejected'] } }, 'id', 'state')),
  reason: NONBLANK,
  raised: listOf(settings({ file: NONBLANK, text: NONBLANK }, 'text')),
});

export const FLOW_RUN_SCHEMA = settings({ flow: NONBLANK, cycle: NONBLANK, rulings: RULINGS_SCHEMA }, 'flow');
export const GRAPH_REFRESH_SCHEMA = settings({ extractors: NAMES });
