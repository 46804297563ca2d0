import { writeFileSync } from 'node:fs';
import type { Provider } from '#domain/agents/provider';
import { precondition } from '#domain/errors';
import { randomHex } from '#domain/ids';
import { protocolInput } from '#domain/providers/protocol';
import { checkRequest, type ProviderRequest } from '#domain/providers/request';
import { isLive, isUncertain, type ProviderTask } from '#domain/providers/task';
import { timestamp } from '#domain/time';
import { AwakeClock } from '#stores/awake-clock';
import { lockFile } from '#stores/files/lock';
import { refuseIfLimited } from '../engine/meter';
import { prepareLaunch } from './adapters';
import { attemptTask, endTask, type TaskSite } from './attempt';

interface RunOptions {
  id?: string;
  role?: string;
  /** Cancels the task. */
  signal?: AbortSignal;
  onLaunch?: (task: ProviderTask) => void;
  /** The flag or command that chooses another adapter. */
  chooser?: string;
}

/** Runs one request to its end. Whatever can be refused is refused before there is a task. */
export async function runProviderTask(
  site: TaskSite,
  provider: Provider,
  request: ProviderRequest,
  { id = `pt_${randomHex(24)}`, role = 'provider', signal, onLaunch, chooser }: RunOptions = {},
): Promise<ProviderTask> {
  const { tasks } = site;
  checkRequest(provider, request);
  if (provider.kind === 'jsonl') protocolInput(provider, request, { task_id: id, attempt: 1 });
  refuseIfLimited(site.context, provider.name);
  const task: ProviderTask = {
    version: 1,
    id,
    status: 'ready',
    stop_confirmed: false,
    request,
    role,
    ...(await prepareLaunch(site.context, provider, request.billing.mode, chooser)),
    attempts: [],
    created_at: timestamp(Date.now()),
  };
  const lock = await tasks.admitting(async () => {
    checkConcurrency(tasks.list(), request);
    const held = await lockFile(tasks.files(id).lock);
    await tasks.save(task).catch((error: unknown) => {
      held.release();
      throw error;
    });
    return held;
  });
  const cancel = () => writeFileSync(tasks.files(id).stop, '');
  signal?.addEventListener('abort', cancel);
  try {
    if (signal?.aborted) cancel();
    onLaunch?.(task);
    const judged = await attemptUntilDone(site, task);
    return await endTask(site, { ...judged, stop_confirmed: !isUncertain(judged) });
  } finally {
    signal?.removeEventListener('abort', cancel);
    lock.release();
  }
}

function checkConcurrency(others: readonly ProviderTask[], { budget }: ProviderRequest): void {
  const holding = others.filter((other) => isLive(other) || isUncertain(other));
  if (holding.length < budget.max_concurrency) return;
  const uncertain = holding.find(isUncertain);
  throw precondition(
    uncertain
      ? `${uncertain.id} is ${uncertain.status}, and holds its place under max_concurrency; run \`foundry provider reconcile ${uncertain.id}\``
      : `max_concurrency is ${budget.max_concurrency}, and ${holding.map(({ id }) => id).join(', ')} already runs; wait, or cancel it`,
  );
}

async function attemptUntilDone(site: TaskSite, first: ProviderTask): Promise<ProviderTask> {
  const clock = new AwakeClock();
  const ticking = setInterval(() => clock.elapsedMs(), 100);
  const leftMs = () => first.request.budget.max_elapsed_seconds * 1000 - clock.elapsedMs();
  try {
    await site.tasks.save({ ...first, status: 'running' });
    return await attemptTask(site, first, leftMs);
  } finally {
    clearInterval(ticking);
  }
}
