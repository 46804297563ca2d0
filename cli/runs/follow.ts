import { hostname } from 'node:os';
import { parseTraceParent } from '#domain/events/trace-parent';
import { newTraceId, randomHex } from '#domain/ids';
import { textAt, tryParseJson, valueAt } from '#domain/json';
import type { EmitResponse, WorkItem } from '#proto/foundry';
import type { Daemon } from '../client/daemon';
import { currentCursor, eventsFrom } from '../client/event-stream';
import { throughRestart } from '../client/unreachable';
import { originOf } from '../command';
import { Progress } from '../output/progress';
import { colors, mark, plainLine } from '../output/terminal';

const ASK_WHY_EVERY_MS = 1000;

export interface Submission extends EmitResponse {
  cursor: string;
}

interface Root {
  eventType: string;
  project: string;
  throttle?: string;
  payloadJson: string;
  idempotencyKey?: string;
  refuseUnknown?: boolean;
}

/** Emits a root event, having first noted where the log ends, so that none of its events can be missed. */
export async function submit(daemon: Daemon, root: Root): Promise<Submission> {
  const cursor = await currentCursor(daemon);
  const parent = parseTraceParent(process.env.TRACEPARENT);
  const request = {
    idempotency_key: root.idempotencyKey ?? randomHex(32),
    refuse_unknown: root.refuseUnknown,
    event_type: root.eventType,
    project: root.project,
    throttle: root.throttle === 'dry_run' ? 1 : 0,
    payload_json: root.payloadJson,
    trace_id: parent?.traceId ?? newTraceId(),
    parent_span_id: parent?.spanId,
    source: { kind: 'operator', ref: hostname() },
  };
  // The daemon answered a moment ago, so it is being restarted. The key makes asking again safe.
  return { ...(await throughRestart(() => daemon.foundry.emit(request))), cursor };
}

export const submitTask = (daemon: Daemon, request: object, root: Omit<Root, 'eventType' | 'payloadJson'>) =>
  submit(daemon, { ...root, eventType: 'execution_requested', payloadJson: JSON.stringify(request) });

/** Runs a workflow, and returns its item and the payload of its last event. */
export async function runWorkflow<Ending>(
  daemon: Daemon,
  root: { eventType: string; project: string; endsWith: string; throttle?: string; payload?: object },
  silent: boolean,
) {
  const payloadJson = JSON.stringify({ ...root.payload, operator_origin: originOf(undefined) });
  const submission = await submit(daemon, { ...root, payloadJson });
  const item = await follow(daemon, submission, { silent });
  const { events } = await daemon.foundry.trace({ event_id: submission.event_id });
  const last = events.findLast(({ event_type }) => event_type === root.endsWith);
  return { item, ending: JSON.parse(last?.payload_json ?? '{}') as Partial<Ending> };
}

/** Shows a workflow's progress until its item settles, and returns the item. */
export async function follow(
  daemon: Daemon,
  {
    work_item_id: id,
    span_id: spanId,
    cursor,
    duplicate,
  }: Pick<Submission, 'work_item_id' | 'span_id' | 'cursor'> & { duplicate?: boolean },
  { silent }: { silent: boolean },
): Promise<WorkItem> {
  const earlier = duplicate ? (await daemon.foundry.getWorkItem({ id })).item : undefined;
  if (earlier?.settled_at) return earlier;
  const progress = new Progress(silent);
  const finished = new AbortController();
  const blockSpans = new Set<string>();
  let waiting = true;
  let shownReason = 'ready';
  const showWhyItWaits = async () => {
    const [{ item }, { notice }] = await Promise.all([
      daemon.foundry.getWorkItem({ id }),
      daemon.foundry.status({ workflow_id: id }),
    ]);
    const reason = notice || item?.reason || shownReason;
    if (waiting && item?.state !== 'running' && !item?.settled_at && reason !== shownReason)
      progress.line(colors.dim(`  waiting: ${plainLine(reason)}`));
    shownReason = reason;
  };
  // These two only decorate the display; the event stream reports a daemon that has gone.
  const timer = setInterval(() => waiting && showWhyItWaits().catch(() => {}), ASK_WHY_EVERY_MS);
  if (!silent) showAgentActivity(daemon, id, progress, finished.signal).catch(() => {});
  try {
    for await (const event of eventsFrom(daemon, cursor)) {
      const payload = tryParseJson(event.payload_json);
      // A trace may be shared through TRACEPARENT, so the run is known by its span and its item.
      if (event.parent_span_id === spanId) {
        blockSpans.add(event.span_id);
        showBlock(event.event_type, payload, progress);
      }
      // An item that one of its blocks started has that block's span as its parent.
      if (event.event_type === 'work_item_settled' && blockSpans.has(event.parent_span_id)) {
        const [objective = '', reason = ''] = ['objective', 'reason'].map((key) => textAt(payload, key));
        progress.line(
          `  ${mark(textAt(payload, 'state') === 'landed')} ${plainLine(objective.split('\n')[0] ?? '', 60)}: ${plainLine(reason, 200)}`,
        );
      }
      if (!event.event_type.startsWith('work_item_') || textAt(payload, 'item_id') !== id) continue;
      if (event.event_type === 'work_item_settled' || event.event_type === 'work_item_cancelled') break;
      waiting = textAt(payload, 'state') !== 'running';
      progress.begin(waiting ? 'Queued' : 'Starting');
      if (event.event_type === 'work_item_requeued' && !textAt(payload, 'reason')?.startsWith('waits on'))
        progress.line(`${colors.yellow('!')} ${plainLine(textAt(payload, 'reason') ?? '')}`);
    }
  } finally {
    waiting = false;
    clearInterval(timer);
    finished.abort();
    progress.end();
  }
  const { item } = await throughRestart(() => daemon.foundry.getWorkItem({ id }));
  if (!item) throw new Error(`the daemon no longer knows ${id}`);
  return item;
}

function showBlock(eventType: string, payload: unknown, progress: Progress): void {
  const name = plainLine(textAt(payload, 'block_name') ?? '');
  if (eventType === 'block_started') progress.begin(name);
  if (eventType !== 'block_completed') return;
  progress.finish(
    `${mark(valueAt(payload, 'success') === true)} ${name.padEnd(17)} ${plainLine(textAt(payload, 'summary') ?? '')}`,
  );
}

async function showAgentActivity(
  { extensions }: Daemon,
  id: string,
  progress: Progress,
  signal: AbortSignal,
): Promise<void> {
  for await (const { kind, text } of extensions.readTranscript(
    { work_item_id: id, follow: true },
    { signal },
  )) {
    if (kind !== 'output') progress.detail(text.slice(0, 400));
  }
}
