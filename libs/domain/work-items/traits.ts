import { campaignOf } from '../campaigns/cycles';
import type { WorkItem, WorkState } from './work-item';

/** What lists filter by. Many items share one set of traits, so history can be sifted without reading it. */
export interface Traits {
  state: WorkState;
  project: string;
  source_kind?: string;
  source_ref?: string;
  campaign?: string;
  /** Project memory has yet to learn something from it. */
  owes_memory?: true;
  from_issue?: true;
}

export const traitsOf = (item: WorkItem): Traits => ({
  state: item.state,
  project: item.project,
  source_kind: item.source?.kind,
  source_ref: item.source?.ref,
  campaign: campaignOf(item),
  owes_memory: item.memory_due && true,
  from_issue: item.issue_url === undefined ? undefined : true,
});

/** To the millisecond, and 0 for a missing time. */
export const settledMs = ({ settled_at = '' }: Pick<WorkItem, 'settled_at'>) => Date.parse(settled_at) || 0;
