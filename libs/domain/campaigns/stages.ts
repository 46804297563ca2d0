import { totalSpend } from '../agents/cost';
import { payloadsOf } from '../events/catalogue';
import type { Trace } from '../runs/trace';
import type { SpendRecord } from '../spend/spend';

const STAGES = ['formation', 'setup', 'coding', 'checks', 'review', 'landing'] as const;
type Stage = (typeof STAGES)[number];

const STAGE_OF_STEP: Record<string, Stage> = {
  'Execute Task': 'coding',
  'Verify Gates': 'checks',
  'Review Task': 'review',
  'Finalize Task': 'landing',
};

/** What one run's trace says of its stages. */
export interface RunStages {
  steps: { stage: Stage; duration_ms: number }[];
  reviewSessions: string[];
}

export const stagesOfRun = ({ block_executions, events }: Trace, isAdvance: boolean): RunStages => ({
  steps: block_executions.map(({ block_name, duration_ms }) => ({
    stage: isAdvance ? 'formation' : (STAGE_OF_STEP[block_name] ?? 'setup'),
    duration_ms,
  })),
  reviewSessions: payloadsOf(events, 'agent_session_started').flatMap(({ role, session_id }) =>
    role === 'review' ? session_id : [],
  ),
});

export const durationOf = (runs: readonly RunStages[], only?: Stage) =>
  runs
    .flatMap(({ steps }) => steps)
    .reduce((sum, { stage, duration_ms }) => sum + (only && stage !== only ? 0 : duration_ms), 0);

/** Every record is in one stage, so together they are the campaign's spend. A pruned run has no time, and its reviews count as coding. */
export function stagesOf(
  runs: readonly RunStages[],
  records: readonly SpendRecord[],
  advances: ReadonlySet<string | undefined>,
) {
  const reviews = new Set(runs.flatMap(({ reviewSessions }) => reviewSessions));
  const stageOf = ({ item, session }: SpendRecord): Stage =>
    advances.has(item) ? 'formation' : reviews.has(session) ? 'review' : 'coding';
  return STAGES.map((stage) => ({
    stage,
    duration_ms: durationOf(runs, stage),
    spend: totalSpend(records.filter((record) => stageOf(record) === stage)),
  })).filter(({ duration_ms, spend }) => duration_ms > 0 || spend);
}
