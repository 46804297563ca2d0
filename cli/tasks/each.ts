import { messageOf } from '#domain/errors';
import { textAt, tryParseJson } from '#domain/json';
import { keyWithin, ONE_PROJECT_ONLY, projectsAmong } from '#domain/tasks/submission';
import { plural } from '#domain/text';
import type { WorkItem } from '#proto/foundry';
import type { Daemon } from '../client/daemon';
import { eventsFrom } from '../client/event-stream';
import { throughRestart } from '../client/unreachable';
import { UsageError } from '../command';
import { withoutUnset } from '../output/format';
import { type Progress, withProgress } from '../output/progress';
import { table } from '../output/table';
import { colors, mark, plainLine, show } from '../output/terminal';
import { projectNamed } from '../registry/lookup';
import type { Submission } from '../runs/follow';
import { nextCommand } from '../work-items/closing-line';
import { shortId } from '../work-items/lookup';
import { prepareTask, type ReadTask, type TaskArgs } from './task-options';

interface Outcome {
  project: string;
  submission?: Submission;
  /** Why it was not queued. */
  refusal?: string;
  /** Once it has settled. */
  item?: WorkItem;
}

export function refuseOptionsOfOneProject(args: TaskArgs): void {
  const option = ONE_PROJECT_ONLY.find((name) => args[name] !== undefined);
  if (option)
    throw new UsageError(
      `--${option} names something in one project, so it cannot go with --each; queue that task by itself`,
    );
}

/** Queues one objective in several projects, and sums up what became of it in each. */
export async function runEach(daemon: Daemon, given: string, args: TaskArgs, task: ReadTask): Promise<void> {
  const registered = (await daemon.foundry.registryList({})).projects.map(({ name }) => name);
  const projects = new Set<string>();
  for (const name of projectsAmong(given, registered))
    projects.add(registered.includes(name) ? name : await projectNamed(daemon, name));
  const outcomes = await withProgress(args, async (progress) => {
    progress.begin('Queueing');
    const queued = await queueAll(daemon, [...projects], args, task);
    if (args.wait) await followAll(daemon, queued, progress);
    return queued;
  });
  const succeeded = outcomes.filter(({ item, submission }) =>
    args.wait ? item?.state === 'landed' : submission,
  );
  const ok = succeeded.length === outcomes.length;
  if (!ok) process.exitCode = 1;
  const tasks = outcomes.map(({ project, submission, refusal, item }) => ({
    project,
    id: submission?.work_item_id,
    event_id: submission?.event_id,
    duplicate: submission?.duplicate,
    refusal,
    item: item && withoutUnset(item),
  }));
  const total = `${args.wait ? 'Landed' : 'Queued'} in ${succeeded.length} of ${plural(outcomes.length, 'project')}.`;
  const head = ['PROJECT', 'ITEM', 'STATE', ...(ok && !args.wait ? [] : ['RESULT'])];
  show(args, { ok, tasks }, `${args.wait ? '\n' : ''}${table(outcomes.map(rowOf), head)}\n\n${total}`);
}

function rowOf({ project, submission, refusal = '', item }: Outcome): string[] {
  if (!submission) return [project, '', 'refused', refusal];
  const id = shortId(submission.work_item_id);
  if (!item) return [project, id, submission.duplicate ? 'already queued' : 'queued'];
  const next = item.state === 'landed' || item.state === 'cancelled' ? '' : ` Next: ${nextCommand(item)}`;
  return [project, id, item.state, `${plainLine(item.reason, 200)}${next && '.'}${next}`];
}

/** One project's refusal, as of a branch that it lacks, stops no other. If all refuse, the request itself is wrong. */
async function queueAll(daemon: Daemon, projects: readonly string[], args: TaskArgs, task: ReadTask) {
  const queue = await prepareTask(daemon, args, task);
  const key = args.idempotencyKey;
  const outcomes: Outcome[] = [];
  for (const project of projects) {
    try {
      outcomes.push({
        project,
        submission: await queue(project, key?.trim() ? keyWithin(project, key) : key),
      });
    } catch (error) {
      const isLast = outcomes.length === projects.length - 1;
      if (isLast && outcomes.every(({ refusal }) => refusal === messageOf(error))) throw error;
      outcomes.push({ project, refusal: messageOf(error) });
    }
  }
  return outcomes;
}

/** Gives each outcome its item as that settles. One stream serves them all. */
async function followAll(daemon: Daemon, outcomes: readonly Outcome[], progress: Progress): Promise<void> {
  const queued = outcomes.flatMap((outcome) =>
    outcome.submission ? { outcome, ...outcome.submission } : [],
  );
  const open = new Set(queued);
  const showCount = () => progress.begin(`${queued.length - open.size} of ${queued.length} settled`);
  const look = async (each: (typeof queued)[number]) => {
    const { item } = await throughRestart(() => daemon.foundry.getWorkItem({ id: each.work_item_id }));
    if (!item?.settled_at) return;
    each.outcome.item = item;
    open.delete(each);
    progress.line(`${mark(item.state === 'landed')} ${plainLine(`${item.project}: ${item.reason}`, 200)}`);
    showCount();
  };
  const repeats = queued.filter(({ duplicate }) => duplicate);
  const earlier = repeats.length > 0 ? ` (${repeats.length} by that key before)` : '';
  progress.line(
    `Queued ${plural(queued.length, 'task')}${earlier}. ${colors.dim('Ctrl+C stops watching, not the tasks.')}`,
  );
  showCount();
  for (const each of repeats) await look(each);
  if (open.size === 0) return;
  for await (const { event_type, payload_json, parent_span_id } of eventsFrom(
    daemon,
    queued[0]?.cursor ?? '',
  )) {
    const payload = tryParseJson(payload_json);
    const each = [...open].find(
      ({ span_id, work_item_id }) =>
        span_id === parent_span_id || work_item_id === textAt(payload, 'item_id'),
    );
    if (!each) continue;
    if (event_type === 'work_item_settled' || event_type === 'work_item_cancelled') await look(each);
    else if (event_type === 'block_started')
      progress.detail(`${each.outcome.project}: ${textAt(payload, 'block_name')}`);
    else if (event_type.startsWith('work_item_'))
      progress.detail(`${each.outcome.project}: ${textAt(payload, 'reason')}`);
    if (open.size === 0) return;
  }
}
