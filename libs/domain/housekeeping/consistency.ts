import { type Campaign, hasEnded } from '../campaigns/campaign';
import { ignoredKeys } from '../campaigns/definition';
import { projectsOf } from '../campaigns/scope';
import { awaitsMerge } from '../deliveries/delivery';
import { messageOf } from '../errors';
import type { FoundryEvent } from '../events/event';
import { textAt } from '../json';
import { listSome, shellWord, shortCommit } from '../text';
import { isTerminal, type WorkItem } from '../work-items/work-item';
import { isUnderWay, type TrunkLanding } from './restoration';

export interface Inconsistency {
  /** A `problem` means that a record or some work is lost or wrong; a `warning`, that nothing is. */
  severity: 'problem' | 'warning';
  kind: string;
  cause: string;
  fix: string;
  item_id?: string;
}

export const FROM_BACKUP = 'put it back from a backup';

const finding =
  (severity: Inconsistency['severity']) =>
  (kind: string, cause: string, fix: string, item_id?: string): Inconsistency => ({
    severity,
    kind,
    cause,
    fix,
    item_id,
  });
export const problem = finding('problem');
export const warning = finding('warning');

/** Foundry's own errors already end in their fix. */
export function problemFrom(kind: string, error: unknown, item_id?: string): Inconsistency {
  const [, cause = messageOf(error), fix = 'check the path and its permissions'] =
    /^(.*); (.*)$/s.exec(messageOf(error)) ?? [];
  return problem(kind, cause, fix, item_id);
}

/** The state that each item's last lifecycle event announced. */
export class AnnouncedStates extends Map<string, string> {
  note(event: FoundryEvent): void {
    const [id, state] = [textAt(event.payload, 'item_id'), textAt(event.payload, 'state')];
    // A client may emit an event of any type, but cannot give it a cause.
    if (event.event_type.startsWith('work_item_') && event.causation_id && id && state) this.set(id, state);
  }
}

export function compareWithLog(
  item: WorkItem,
  announced: string | undefined,
  months: readonly string[],
): Inconsistency[] {
  // The events of an item from an older ledger were not committed with it.
  const older = item.attempt === undefined || item.root_event_id === undefined;
  if (announced === item.state || older) return [];
  // A stop puts a held item back in the queue, to preserve its work, and announces nothing.
  if (announced === 'held' && item.state === 'queued' && isUnderWay(item)) return [];
  if (announced === undefined) {
    const pruned = isTerminal(item) && !months.includes(item.settled_at?.slice(0, 7) ?? '');
    const cause = `${item.id} is in the ledger, but the log has no event of it`;
    return pruned
      ? []
      : [problem('item_not_in_log', cause, 'put the files of events/ back from a backup', item.id)];
  }
  return [
    problem(
      'state_mismatch',
      `${item.id} is ${item.state} in the ledger, but ${announced} by its last event`,
      'the ledger or the log was edited or replaced, so restore both from one backup',
      item.id,
    ),
  ];
}

/** `histories` holds the item's landings behind each tip of trunk, which may be the same work rebased. */
export function compareWithTrunk(
  item: WorkItem,
  histories: readonly (readonly TrunkLanding[])[],
): Inconsistency[] {
  const twice = histories.find((landings) => landings.length > 1);
  if (twice) {
    const commits = listSome(twice.map(({ commit }) => shortCommit(commit)));
    const fix = 'compare the commits, and revert one if its change was made twice';
    return [problem('landed_twice', `${item.id} is on trunk more than once, as ${commits}`, fix, item.id)];
  }
  const [landing] = histories.flat();
  // A run moves trunk first, and settles afterwards.
  if (!landing || item.state === 'landed' || isUnderWay(item) || awaitsMerge(item)) return [];
  const cause = `${item.id} is on trunk as ${shortCommit(landing.commit)}, but ${item.state} in the ledger`;
  const fix = 'do not run it again; `foundry backup` and `foundry restore` settle it, unless it is cancelled';
  return [(isTerminal(item) ? warning : problem)('unrecorded_landing', cause, fix, item.id)];
}

export function unregisteredCampaigns(
  campaigns: readonly Campaign[],
  projects: readonly string[],
): Inconsistency[] {
  return campaigns
    .flatMap((campaign) => projectsOf(campaign).map((project) => ({ ...campaign, project })))
    .filter(({ project }) => !projects.includes(project))
    .map((campaign) =>
      (hasEnded(campaign) ? warning : problem)(
        'unregistered_project',
        `campaign ${campaign.name} names the project ${campaign.project}, which is not registered`,
        `add it with \`foundry registry add <path>\`${hasEnded(campaign) ? ', if it is still in use' : `, or run \`foundry campaign cancel ${shellWord(campaign.name)}\``}`,
      ),
    );
}

export const ignoredCampaignKeys = (campaigns: readonly Campaign[]): Inconsistency[] =>
  campaigns
    .filter((campaign) => !hasEnded(campaign))
    .flatMap((campaign) =>
      ignoredKeys(campaign).map((sentence) =>
        warning(
          'ignored_key',
          `in campaign ${campaign.name}, ${sentence.slice(0, sentence.lastIndexOf(';'))}`,
          `correct or remove it with \`foundry campaign edit ${shellWord(campaign.name)}\``,
        ),
      ),
    );
