import type { FoundryEvent } from '../events/event';
import { listAt, numberAt, textAt, valueAt } from '../json';
import { describeHold } from '../pacing/trunk-hold';
import { oneLine, shortCommit } from '../text';
import { isLandedThrough } from '../work-items/reconciliation';

export const NOTICE_KINDS = ['escalation', 'decision', 'failure', 'completion', 'hold'] as const;
export type NoticeKind = (typeof NOTICE_KINDS)[number];

/** Something that an owner wants to hear of. */
export interface Notice {
  /** The event's id, which is the same in every delivery of it. */
  id: string;
  type: NoticeKind | 'test';
  occurred_at: string;
  project: string;
  title: string;
  detail: string;
  choices: string[];
  work_item_id?: string;
  campaign?: string;
  /** The page of the dashboard that settles it. */
  path?: string;
}

const INBOX = '/';

type Told = Pick<Notice, 'type' | 'title' | 'detail'> & { choices?: unknown[]; path?: string };

/** Of work that Foundry tries again, the owner hears once, and only if they can help. A red trunk has its own notice. */
const needsNoWord = (retry: unknown) =>
  (numberAt(retry, 'tries') ?? 0) > 1 ||
  ['red_trunk', 'busy_trunk'].includes(textAt(retry, 'obstacle') ?? '');

function ofSettlement(project: string, payload: unknown): Told | undefined {
  const [state, reason = '', objective = ''] = ['state', 'reason', 'objective'].map((key) =>
    textAt(payload, key),
  );
  const about = (words: string) => `${project}: ${words} ${oneLine(objective.slice(0, 1000), 120)}`;
  const disposition = valueAt(payload, 'disposition');
  const commit = textAt(disposition, 'landed_commit');
  const review = `/items/${textAt(payload, 'item_id')}/review`;
  const isOwn = !isLandedThrough(payload);
  if (state === 'landed')
    return commit && isOwn
      ? { type: 'completion', title: about('landed'), detail: `as ${shortCommit(commit)}`, path: review }
      : undefined;
  if (state === 'preserved' && valueAt(disposition, 'delivery'))
    return { type: 'completion', title: about('ready to merge:'), detail: reason };
  if (state === 'needs_decision' && textAt(disposition, 'land_blocked') === 'awaiting_approval')
    return { type: 'decision', title: about('your approval is needed for'), detail: reason, path: review };
  // A campaign carries a cycle that fell short into its next, or escalates. A stop was the owner's own doing.
  const asksBesidePlan = state === 'needs_decision' && textAt(payload, 'plan_objective') !== undefined;
  if (
    (numberAt(payload, 'source', 'cycle') !== undefined && !asksBesidePlan) ||
    textAt(disposition, 'failure_kind') === 'stopped'
  )
    return undefined;
  if (state === 'failed' && textAt(disposition, 'failure_kind') === 'trunk_ci_failed')
    return { type: 'failure', title: `${project}: trunk's CI is red`, detail: reason };
  if (needsNoWord(valueAt(payload, 'retry'))) return undefined;
  if (state === 'needs_decision')
    return {
      type: 'decision',
      title: about('your decision is needed on'),
      detail: reason,
      choices: listAt(disposition, 'options'),
    };
  return state === 'failed' || state === 'preserved'
    ? { type: 'failure', title: about('did not land'), detail: reason }
    : undefined;
}

function toldBy({ event_type, project, payload }: FoundryEvent): Told | undefined {
  const text = (key: string) => textAt(payload, key) ?? '';
  switch (event_type) {
    case 'work_item_settled':
      return ofSettlement(project, payload);
    case 'campaign_escalated':
      return {
        type: 'escalation',
        title: `${project}: the campaign ${text('campaign')} needs you`,
        detail: text('question') || text('reason'),
        choices: listAt(payload, 'choices'),
      };
    case 'campaign_completed':
      return {
        type: 'completion',
        title: `${project}: the campaign ${text('campaign')} is complete`,
        detail: text('reason'),
      };
    case 'project_held':
      return {
        type: 'hold',
        title: `${project} is held until its trunk is green`,
        detail: describeHold({ checks: listAt(payload, 'checks').map(String), commit: text('commit') }),
        path: `/projects/${encodeURIComponent(project)}`,
      };
    case 'provider_held':
      return {
        type: 'hold',
        title: `${text('provider')} is held until ${text('until')} (${text('kind')})`,
        detail: text('message'),
        path: INBOX,
      };
    case 'daily_cap_spent':
      return {
        type: 'hold',
        title: text('summary'),
        detail: 'No task starts before midnight UTC, unless you raise it.',
        path: INBOX,
      };
    default:
      return undefined;
  }
}

export function noticeOf(event: FoundryEvent): Notice | undefined {
  const told = event.throttle === 'dry_run' ? undefined : toldBy(event);
  const work_item_id = textAt(event.payload, 'item_id');
  const campaign = event.source?.kind === 'campaign' ? event.source.ref : undefined;
  const ofCampaign = campaign === undefined ? INBOX : `/campaigns/${encodeURIComponent(campaign)}`;
  return (
    told && {
      id: event.id,
      occurred_at: event.occurred_at,
      project: event.project,
      ...told,
      detail: oneLine(told.detail, 2000),
      choices: (told.choices ?? []).slice(0, 20).map((choice) => oneLine(String(choice), 300)),
      work_item_id,
      campaign,
      path: told.path ?? (work_item_id ? `/items/${work_item_id}` : ofCampaign),
    }
  );
}

export const pathOf = ({ path = INBOX }: Notice) => path;
