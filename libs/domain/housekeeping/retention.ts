import { type Campaign, hasEnded } from '../campaigns/campaign';
import { campaignOf } from '../campaigns/cycles';
import { parseDocument } from '../documents/json-document';
import type { Schema } from '../documents/schema';
import { timestamp } from '../time';
import { isTerminal, type WorkItem } from '../work-items/work-item';

export const DAY_MS = 86_400_000;

/** How many days each kind of record is kept. What is unset is kept for ever. */
export interface RetentionPolicy {
  transcripts_days?: number;
  logs_days?: number;
  traces_days?: number;
  events_days?: number;
  jobs_days?: number;
}

// Zero is refused, since many programs read it as "for ever" and here it would mean "delete at once".
const DAYS: Schema = { type: 'integer', minimum: 1, maximum: 36_500 };
const PERIODS = {
  transcripts_days: DAYS,
  logs_days: DAYS,
  traces_days: DAYS,
  events_days: DAYS,
  jobs_days: DAYS,
};
const SCHEMA: Schema = { type: 'object', properties: { version: { type: 'integer' }, ...PERIODS } };

export function parseRetention(file: string, bytes: Uint8Array): RetentionPolicy {
  const document = parseDocument<RetentionPolicy>(file, bytes, SCHEMA);
  return Object.fromEntries(Object.entries(document).filter(([key]) => Object.hasOwn(PERIODS, key)));
}

/** For each kind that is pruned, the time before which an item must have settled. */
export type Cutoffs = Partial<Record<'transcripts' | 'logs' | 'traces' | 'events', number>>;

/** `before` stands in for the policy on transcripts, logs and traces. */
export function cutoffsOf(policy: RetentionPolicy, now: number, before?: number): Cutoffs {
  const cutoff = (days: number | undefined) => (days === undefined ? undefined : now - days * DAY_MS);
  return {
    transcripts: before ?? cutoff(policy.transcripts_days),
    logs: before ?? cutoff(policy.logs_days),
    traces: before ?? cutoff(policy.traces_days),
    events: cutoff(policy.events_days),
  };
}

export const keptWorktreeOf = ({ disposition }: WorkItem) =>
  disposition?.worktree_removed ? undefined : disposition?.worktree;

/** Whether it stands, or may come to stand, for work that is not on trunk. */
function isProtected(item: WorkItem): boolean {
  if (item.state !== 'cancelled') return item.state !== 'landed';
  const { preservation_ref, task_branch, bundle } = item.disposition ?? {};
  return Boolean(preservation_ref || task_branch || bundle || keptWorktreeOf(item));
}

export interface Verdicts {
  expired: WorkItem[];
  kept: WorkItem[];
}

/** Parts the items whose records may go from the rest. One with no readable settling time stays. */
export function judgeItems(
  items: readonly WorkItem[],
  campaigns: readonly Campaign[],
  cutoff: number,
): Verdicts {
  // A run reads the traces of its children, and a campaign that of a cycle whose result it has not recorded.
  const awaited = new Set(items.flatMap((item) => (isTerminal(item) ? [] : (item.awaits ?? []))));
  const unrecorded = new Map(
    campaigns.flatMap((campaign) => {
      const last = campaign.objective_history?.at(-1);
      return last && !last.outcome && !hasEnded(campaign) ? [[campaign.name, last.cycle] as const] : [];
    }),
  );
  const isNeeded = (item: WorkItem) =>
    awaited.has(item.id) ||
    (item.plan_objective !== undefined &&
      campaigns.some((each) => each.name === campaignOf(item) && !hasEnded(each))) ||
    (item.source?.cycle !== undefined && unrecorded.get(campaignOf(item) ?? '') === item.source.cycle);
  const verdicts: Verdicts = { expired: [], kept: [] };
  for (const item of items) {
    const expired = !isProtected(item) && !isNeeded(item) && Date.parse(item.settled_at ?? '') < cutoff;
    verdicts[expired ? 'expired' : 'kept'].push(item);
  }
  return verdicts;
}

interface LogNeeds {
  kept: readonly WorkItem[];
  campaigns: readonly Campaign[];
  /** Months that a store's outbox names, and would write again. */
  outboxMonths: readonly string[];
}

/** The months of the log that ended before the cutoff, and before anything that is kept began. */
export function expiredMonths(months: readonly string[], cutoff: number, needs: LogNeeds): string[] {
  // An unreadable time counts as the earliest.
  const monthAt = (time = '') => timestamp(Date.parse(time) || 0).slice(0, 7);
  const [firstKept = ''] = [
    timestamp(Math.max(0, cutoff)).slice(0, 7),
    ...needs.outboxMonths,
    ...needs.kept.map(({ submitted_at }) => monthAt(submitted_at)),
    // An older campaign has the reason for its escalation only in the log.
    ...needs.campaigns
      .filter(({ status, open_escalation }) => status === 'escalated' && !open_escalation)
      .map(({ added_at }) => monthAt(added_at)),
  ].sort();
  return months.filter((month) => month < firstKept);
}

/** A transcript is named after its item, then its session. */
export const itemOfTranscript = (name: string) => name.split('-', 1)[0] ?? '';
