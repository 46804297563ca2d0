import { join } from 'node:path';
import { totalSpend } from '#domain/agents/cost';
import type { Provider } from '#domain/agents/provider';
import type { SessionOutcome } from '#domain/agents/session';
import { offerOf } from '#domain/providers/offer';
import { withSchemaRequest } from '#domain/providers/output';
import { judgeAttempt, type ProviderTask } from '#domain/providers/task';
import { redactor } from '#domain/secrets';
import { timestamp } from '#domain/time';
import { runAgent } from '#host/agents/run-agent';
import { FolderPlace } from '#host/folder-place';
import { sessionFiles } from '#host/processes/session-folder';
import type { ProviderTaskStore } from '#stores/providers/task-store';
import type { Context } from '../context';

/** Where provider tasks run, and the name that their spend goes under. */
export interface TaskSite {
  context: Context;
  tasks: ProviderTaskStore;
  project: string;
}

export const nextAttemptFolder = ({ tasks }: TaskSite, { id, attempts }: ProviderTask) =>
  join(tasks.files(id).sessions, `attempt-${attempts.length + 1}`);

function withChoices({ provider, request, spend }: ProviderTask): Provider {
  const { model, reasoning, billing, budget } = request;
  // Of the three CLIs, only this one can stop itself at a sum.
  const cap =
    provider.kind === 'claude' && billing.mode === 'api'
      ? ['--max-budget-usd', String(budget.max_api_dollars - (spend?.usd ?? 0))]
      : [];
  return {
    ...provider,
    args: [...provider.args, ...cap],
    models: { ...provider.models, ...(model && { balanced: model }) },
    effort: { ...provider.effort, ...(reasoning && { medium: reasoning }) },
  };
}

/** Runs the task's next attempt, or reads how it went if it has been launched before. Gives the task as judged, unsaved. */
export async function attemptTask(
  site: TaskSite,
  task: ProviderTask,
  deadlineMs: number,
): Promise<{ task: ProviderTask; outcome: SessionOutcome }> {
  const { context, tasks, project } = site;
  const { id, request, provider } = task;
  const folder = nextAttemptFolder(site, task);
  const { stop, lock } = tasks.files(id);
  const attempt = task.attempts.length + 1;
  const { conversation, usage = {}, cost } = task.attempts.at(-1) ?? {};
  const resumes = conversation !== undefined && offerOf(provider).capabilities.includes('resume');
  const outcome = await runAgent(
    {
      env: context.env,
      redact: context.redact,
      stopFile: stop,
      callerLock: lock,
      sessionFolder: () => folder,
      checkpoint: () => {},
      step: (_name, action) => action(),
    },
    id,
    {
      provider: withChoices(task),
      executable: task.executable,
      role: task.role,
      tier: 'balanced',
      effort: 'medium',
      access: request.permissions.sandbox === 'read-only' ? 'read_only' : 'full',
      prompt: request.output_schema
        ? withSchemaRequest(request.prompt, request.output_schema)
        : request.prompt,
      stated: { request, attempt },
      place: new FolderPlace(tasks.root),
      workItem: id,
      deadlineMs,
      transcriptPath: sessionFiles(folder).stdout,
      prices: context.settings.prices(),
      resume: resumes ? { conversation, usage, usd: cost?.usd ?? 0 } : undefined,
    },
  );
  const at = timestamp(Date.now());
  const used = { usage: outcome.usage, cost: outcome.cost };
  await context.spend.record({
    version: 1,
    session: `${id}-${attempt}`,
    item: id,
    project,
    provider: provider.name,
    at,
    ...used,
  });
  const attempts = [...task.attempts, { ...used, conversation: outcome.conversation }];
  const spend = totalSpend(attempts);
  return {
    task: { ...task, error: undefined, attempts, spend, ...judgeAttempt(request, outcome, spend) },
    outcome,
  };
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
