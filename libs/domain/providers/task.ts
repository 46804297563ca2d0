import { type Spend, totalSpend } from '../agents/cost';
import type { Provider } from '../agents/provider';
import type { SessionFailure, SessionOutcome } from '../agents/session';
import { structuredOutput } from './output';
import type { ProviderRequest } from './request';

export type TaskStatus =
  | 'ready'
  | 'running'
  | 'completed'
  | 'failed'
  | 'unavailable'
  | 'timed_out'
  | 'canceled'
  | 'interrupted'
  | 'unknown'
  | 'budget_exceeded'
  | 'billing_violation';

/** One request to a provider, through all its attempts. */
export interface ProviderTask {
  version: 1;
  id: string;
  status: TaskStatus;
  /** Foundry has seen that none of its processes lives. */
  stop_confirmed: boolean;
  request: ProviderRequest;
  /** What the agent is told in FOUNDRY_ROLE. */
  role: string;
  /** As they were at the launch, so that its output can be read after an edit of the registry. */
  provider: Provider;
  executable: string;
  attempts: Pick<SessionOutcome, 'usage' | 'cost' | 'conversation'>[];
  created_at: string;
  ended_at?: string;
  output?: unknown;
  error?: string;
  spend?: Spend;
  reconciled_at?: string;
}

type Verdict = Pick<ProviderTask, 'status' | 'output' | 'error'>;

/** Something of it may still run, so it holds its slot until it is reconciled. */
export const isUncertain = ({ status }: ProviderTask) => status === 'interrupted' || status === 'unknown';
export const isLive = ({ status }: ProviderTask) => status === 'ready' || status === 'running';

const STATUS: Record<SessionFailure['kind'], TaskStatus> = {
  reported: 'failed',
  crashed: 'failed',
  provider: 'unavailable',
  unlaunchable: 'unavailable',
  deadline: 'timed_out',
  idle: 'timed_out',
  output_limit: 'failed',
  budget_spent: 'budget_exceeded',
  stopped: 'canceled',
  steered: 'interrupted',
  lost: 'interrupted',
};

export function afterAttempt(task: ProviderTask, outcome: SessionOutcome): ProviderTask {
  const { usage, cost, conversation } = outcome;
  const attempts = [...task.attempts, { usage, cost, conversation }];
  const spend = totalSpend(attempts);
  return { ...task, error: undefined, attempts, spend, ...judgeAttempt(task.request, outcome, spend) };
}

/** Money comes first, since an answer that cost what was not allowed is no success. */
function judgeAttempt(request: ProviderRequest, outcome: SessionOutcome, spend: Spend | undefined): Verdict {
  const { billing, budget, output_schema } = request;
  const { mode = billing.mode, api_dollars = 0 } = outcome.billed ?? {};
  if (outcome.uncertain) return { status: 'unknown', error: outcome.uncertain };
  if (mode !== billing.mode || (billing.mode !== 'api' && api_dollars > 0)) {
    const reported = mode === billing.mode ? `$${api_dollars} of api` : mode;
    return {
      status: 'billing_violation',
      error: `the adapter reported ${reported} billing, where ${billing.mode} was allowed; check its login and keys`,
    };
  }
  if (billing.mode === 'api' && (spend?.usd ?? 0) > budget.max_api_dollars)
    return {
      status: 'budget_exceeded',
      error: `it cost $${spend?.usd}, over the cap of $${budget.max_api_dollars}`,
    };
  if (outcome.failure) return { status: STATUS[outcome.failure.kind], error: outcome.failure.message };
  const result = output_schema ? structuredOutput(outcome.answer, output_schema) : { output: outcome.answer };
  return 'problem' in result
    ? { status: 'failed', error: result.problem }
    : { status: 'completed', ...result };
}

/** Only passing trouble at the service is tried again, and under API billing only while the cost is known to be within the cap. */
export function mayTryAgain(
  { request, attempts, spend, status }: ProviderTask,
  outcome: SessionOutcome,
): boolean {
  const { billing, budget } = request;
  const spent = outcome.heardFromModel ? (spend?.usd ?? Number.POSITIVE_INFINITY) : (spend?.usd ?? 0);
  return (
    status === 'unavailable' &&
    outcome.fault?.kind === 'transient' &&
    attempts.length < budget.max_attempts &&
    (billing.mode !== 'api' || spent < budget.max_api_dollars)
  );
}

/** What is printed of a task. The prompt may be long, and is left out. */
export function taskView({
  id,
  request,
  provider: _provider,
  executable: _executable,
  version: _version,
  attempts,
  ...task
}: ProviderTask) {
  return {
    task_id: id,
    adapter: request.adapter,
    billing: request.billing.mode,
    ...task,
    attempts: attempts.length,
    session_id: attempts.at(-1)?.conversation,
  };
}
