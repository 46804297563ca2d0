import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf } from '#domain/errors';
import { isWorkflowRoot, type Outbox } from '#domain/events/event';
import {
  cutoffsOf,
  DAY_MS,
  expiredMonths,
  itemOfTranscript,
  judgeItems,
  parseRetention,
  type RetentionPolicy,
  type Verdicts,
} from '#domain/housekeeping/retention';
import { numberSetting } from '#domain/processes/environment';
import { timestamp } from '#domain/time';
import type { WorkItem } from '#domain/work-items/work-item';
import { attachmentPath, attachmentsFolder } from '#stores/attachments/attachment-store';
import { namesIn } from '#stores/files/atomic';
import { readStore, readStoreBytes } from '#stores/files/json-store';
import { readLines } from '#stores/files/lines';
import { homeEntries } from '#stores/housekeeping/home-files';
import { Sweeper, type Tally } from '#stores/housekeeping/sweeper';
import { runFolder } from '#stores/runs/run-folder';
import type { Context } from '../context';
import { citedReceipts } from '../memory/citations';

/** Throws if retention.json cannot be read, so that nothing is pruned on a guess. */
export function retentionPolicy({ home, env }: Context): RetentionPolicy {
  const bytes = readStoreBytes(home.retention);
  const logs_days = numberSetting(env.FOUNDRY_EVIDENCE_RETENTION_DAYS, 0);
  return { ...(logs_days > 0 && { logs_days }), ...(bytes && parseRetention(home.retention, bytes)) };
}

export interface PruneOptions {
  dryRun?: boolean;
  /** Stands in for the policy on transcripts, logs and traces. */
  before?: number;
  now?: number;
  onStep?(kind: string): void;
}

export interface PruneReport {
  dry_run: boolean;
  removed: Record<'transcripts' | 'logs' | 'traces' | 'events' | 'temporary', Tally>;
  failures: string[];
}

interface Sweep extends Verdicts {
  cutoff: number;
  now: number;
  dryRun: boolean;
  sweeper: Sweeper;
  remove(path: string): Promise<void>;
}

/**
 * Deletes what the policy lets go. An expired item never changes again, so this needs no lock on the ledger,
 * and can be run twice at once or cut short at any point.
 */
export async function prune(
  context: Context,
  policy: RetentionPolicy,
  options: PruneOptions = {},
): Promise<PruneReport> {
  const { dryRun = false, now = Date.now(), before, onStep } = options;
  const cutoffs = cutoffsOf(policy, now, before);
  const sweeper = new Sweeper(dryRun);
  const none = (): Tally => ({ files: 0, bytes: 0 });
  const removed = { transcripts: none(), logs: none(), traces: none(), events: none(), temporary: none() };
  const steps = [
    ['transcripts', pruneTranscripts],
    ['logs', pruneLogs],
    ['traces', pruneTraces],
    ['events', pruneEvents],
  ] as const;
  let items: WorkItem[] | undefined;
  for (const [kind, step] of steps) {
    const cutoff = cutoffs[kind];
    if (cutoff === undefined) continue;
    onStep?.(kind);
    await nextTurn();
    items ??= context.ledger.read((ledger) => ledger.all());
    const verdicts = judgeItems(items, context.campaigns.list(), cutoff);
    const remove = (path: string) => sweeper.remove(path, removed[kind]);
    await step(context, { ...verdicts, cutoff, now, dryRun, sweeper, remove });
  }
  onStep?.('temporary files');
  for await (const path of staleTemporaries(context, now)) await sweeper.remove(path, removed.temporary);
  return { dry_run: dryRun, removed, failures: sweeper.failures };
}

async function pruneTranscripts({ home }: Context, { expired, remove }: Sweep): Promise<void> {
  const ids = new Set(expired.map(({ id }) => id));
  for (const name of namesIn(home.agentSessions))
    if (ids.has(itemOfTranscript(name))) await remove(join(home.agentSessions, name));
}

/** One that is less than a day old may be for a task that is about to be queued. */
async function pruneAttachments({ home }: Context, { kept, now, remove }: Sweep): Promise<void> {
  const needed = new Set(kept.flatMap(({ attachments = [] }) => attachments.map((each) => each.sha256)));
  for (const digest of namesIn(attachmentsFolder(home))) {
    const path = attachmentPath(home, digest);
    const writtenAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? now;
    if (!needed.has(digest) && writtenAt < now - DAY_MS) await remove(path);
  }
}

async function pruneLogs(context: Context, sweep: Sweep): Promise<void> {
  const { expired, kept, remove, sweeper } = sweep;
  await pruneAttachments(context, sweep);
  const folderOf = ({ id }: WorkItem) => runFolder(context.home, id).root;
  const present = new Set(namesIn(context.home.runs));
  const going = expired.filter((item) => present.has(basename(folderOf(item))));
  if (going.length === 0) return;
  const cited = await citedReceipts(context, going).catch((error: unknown) => {
    sweeper.failures.push(`no logs were pruned, since memory may cite them: ${messageOf(error)}`);
  });
  if (!cited) return;
  const needed = new Set([...cited, ...(await receiptsOf(context, kept))]);
  for (const item of going) {
    // The journal is all that ties a receipt to its item, so it goes after the receipt's logs.
    for (const id of await receiptsOf(context, [item]))
      for (const log of needed.has(id) ? [] : context.receipts.logsOf(id)) await remove(log);
    await remove(folderOf(item));
  }
}

async function receiptsOf({ home }: Context, items: readonly WorkItem[]): Promise<Set<string>> {
  const ids = new Set<string>();
  for (const { id, disposition } of items) {
    await nextTurn();
    if (disposition?.receipt) ids.add(disposition.receipt);
    for (const { text } of readLines(runFolder(home, id).journal))
      for (const [receipt] of text.matchAll(/rcp_[0-9a-f]{24}/g)) ids.add(receipt);
  }
  return ids;
}

async function pruneTraces(context: Context, sweep: Sweep): Promise<void> {
  const { traces, emissions, home } = context;
  const rootsOf = (items: readonly WorkItem[]) => new Set(items.map((item) => item.root_event_id));
  const [expired, kept] = [rootsOf(sweep.expired), rootsOf(sweep.kept)];
  const dayAt = (epochMs: number) => timestamp(Math.max(0, epochMs)).slice(0, 10);
  for (const day of traces.days().filter((each) => each <= dayAt(sweep.cutoff))) {
    for (const { rootEventId, path } of traces.filesOf(day)) {
      if (kept.has(rootEventId)) continue;
      await nextTurn();
      if (!expired.has(rootEventId) && !isOldEmission(context, path, sweep.cutoff)) continue;
      await sweep.remove(emissions.pathOf(rootEventId));
      await sweep.remove(path);
    }
    // Today's folder and index are still being written to.
    if (sweep.dryRun || day >= dayAt(sweep.now)) continue;
    traces.compactIndex(day);
    await sweep.sweeper.removeIfEmpty(join(home.traces, day));
  }
}

/** An event that started no work has a trace and no item. Any other trace without an item is not ours to judge. */
function isOldEmission({ traces }: Context, path: string, cutoff: number): boolean {
  try {
    const {
      events: [root],
      block_executions,
    } = traces.load(path);
    return (
      root !== undefined &&
      block_executions.length === 0 &&
      !isWorkflowRoot(root) &&
      Date.parse(root.occurred_at) < cutoff
    );
  } catch {
    // It is left for `foundry fsck` to report.
    return false;
  }
}

async function pruneEvents(context: Context, { kept, cutoff, remove, dryRun }: Sweep): Promise<void> {
  const { home, log, ledger, campaigns } = context;
  const outboxes = [
    ledger.outbox(),
    ...[home.campaigns, home.pacingState, home.sentinels].map(
      (path) => readStore(path, 1).outbox as Outbox | undefined,
    ),
  ];
  const outboxMonths = outboxes.flatMap((outbox) => Object.keys(outbox?.offsets ?? {}));
  for (const month of expiredMonths(log.months(), cutoff, {
    kept,
    outboxMonths,
    campaigns: campaigns.list(),
  })) {
    const removal = () => remove(log.pathOf(month));
    await (dryRun ? removal() : log.whileLocked(removal));
  }
}

/** What a writer that died left behind. After a day, none can still be in use. */
async function* staleTemporaries({ home }: Context, now: number): AsyncGenerator<string> {
  for await (const entry of homeEntries(home))
    if (entry.kind === 'temporary' && entry.stats.mtimeMs < now - DAY_MS) yield entry.path;
}
