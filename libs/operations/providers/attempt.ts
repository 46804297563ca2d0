import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { totalSpend } from '#domain/agents/cost';
import { resumptionAfter } from '#domain/agents/resumption';
import { withSchemaRequest } from '#domain/providers/output';
import { afterAttempt, mayTryAgain, type ProviderTask } from '#domain/providers/task';
import { redactor } from '#domain/secrets';
import { timestamp } from '#domain/time';
import { FolderPlace } from '#host/folder-place';
import { sessionFiles } from '#host/processes/session-folder';
import type { Supervision } from '#host/processes/supervision';
import type { ProviderTaskStore } from '#stores/providers/task-store';
import type { Context } from '../context';
import { Deferred } from '../engine/interruptions';
import { type Account, BudgetSpent } from '../engine/meter';
import { type Caller, runAgent } from '../engine/run-agent';
import { recordsSince } from '../spend/spend';

const RETRY_WAIT_MS = 1000;

/** Where provider tasks run, and the name that their spend goes under. */
export interface TaskSite {
  context: Context;
  tasks: ProviderTaskStore;
  project: string;
}

export const nextAttemptFolder = ({ tasks }: TaskSite, { id, attempts }: ProviderTask) =>
  join(tasks.files(id).sessions, `attempt-${attempts.length + 1}`);

function accountOf(
  { context, project }: TaskSite,
  { id, request, provider, created_at }: ProviderTask,
): Account {
  const limits = { max_usd: request.budget.max_api_dollars };
  const spend = () => totalSpend(recordsSince(context, Date.parse(created_at), id));
  return {
    item: id,
    project,
    provider: provider.name,
    budgets: () => (request.billing.mode === 'api' ? [{ of: 'request', limits, spend: spend() }] : []),
  };
}

/**
 * Runs the task's attempts while `leftMs` allows, and gives the task as judged, unsaved. An attempt that was launched
 * before is only read.
 */
export async function attemptTask(
  site: TaskSite,
  first: ProviderTask,
  leftMs: () => number,
): Promise<ProviderTask> {
  const { context, tasks } = site;
  const { id, request, provider, executable, role } = first;
  const { stop, lock, sessions } = tasks.files(id);
  const last = first.attempts.at(-1);
  const effort = { ...provider.effort, ...(request.reasoning && { medium: request.reasoning }) };
  let task = first;
  const caller: Caller = {
    context,
    request,
    account: accountOf(site, first),
    findAgent: async () => ({ provider: { ...provider, effort }, executable }),
    deadlineMs: leftMs,
    sessionAt: (folder) => ({
      id: `${id}-${task.attempts.length + 1}`,
      transcript: sessionFiles(folder).stdout,
    }),
    earlier: {
      sessions: first.attempts.length,
      resume: last && resumptionAfter(undefined, { ...last, heardFromModel: true }),
    },
    async triesAgain({ outcome }) {
      task = afterAttempt(task, outcome);
      const statedMs = Date.parse(outcome.fault?.retry_at ?? '') - Date.now() || 0;
      const waitMs = Math.max(RETRY_WAIT_MS * task.attempts.length, statedMs);
      if (!mayTryAgain(task, outcome) || waitMs >= leftMs()) return false;
      await tasks.save({ ...task, status: 'running' });
      for (const until = leftMs() - waitMs; leftMs() > until && !existsSync(stop); ) await sleep(50);
      if (existsSync(stop)) task = { ...task, status: 'canceled' };
      return task.status !== 'canceled';
    },
  };
  const supervision: Supervision = {
    env: context.env,
    redact: context.redact,
    stopFile: stop,
    callerLock: lock,
    sessionFolder: (name) => join(sessions, name),
    checkpoint: () => {},
    once: (_name, action) => action(),
  };
  try {
    await runAgent(caller, supervision, {
      name: 'attempt',
      role,
      tier: 'balanced',
      effort: 'medium',
      model: request.model,
      access: request.permissions.sandbox === 'read-only' ? 'read_only' : 'full',
      prompt: () =>
        request.output_schema ? withSchemaRequest(request.prompt, request.output_schema) : request.prompt,
      place: new FolderPlace(tasks.root),
    });
    return task;
  } catch (error) {
    if (!(error instanceof Deferred || error instanceof BudgetSpent)) throw error;
    return {
      ...task,
      status: 'fault' in error && error.fault ? 'unavailable' : 'budget_exceeded',
      error: error.message,
    };
  }
}

export async function endTask({ context, tasks }: TaskSite, task: ProviderTask): Promise<ProviderTask> {
  const ended = { ...task, ended_at: task.ended_at ?? timestamp(Date.now()) };
  await tasks.save(ended);
  const listed = redactor({}, () => task.provider.env.flatMap((name) => context.env[name] ?? []));
  const outputs = task.attempts
    .map((_attempt, index) => sessionFiles(join(tasks.files(task.id).sessions, `attempt-${index + 1}`)))
    .flatMap(({ stdout, stderr }) => [stdout, stderr]);
  tasks.keepLog(task.id, outputs, (text) => listed(context.redact(text)));
  return ended;
}
