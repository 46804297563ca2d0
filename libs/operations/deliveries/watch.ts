import { hasEnded } from '#domain/campaigns/campaign';
import {
  awaitsMerge,
  type Delivered,
  deliveryReason,
  groupByBranch,
  withDelivery,
} from '#domain/deliveries/delivery';
import { answerFeedback } from '#domain/deliveries/follow-up';
import { advanceAfterMerge, conclude, dropFollowUps, type Fate } from '#domain/deliveries/outcome';
import type { PullRequest } from '#domain/deliveries/record';
import { messageOf } from '#domain/errors';
import { mostFollowUps, type Project, trunkOf } from '#domain/registry/project';
import { itemEvent } from '#domain/work-items/lifecycle';
import { openLineage } from '#domain/work-items/lineage';
import { supersede } from '#domain/work-items/reconciliation';
import { isSettled, type WorkItem } from '#domain/work-items/work-item';
import { Git } from '#host/git/git';
import { proveOnTrunk } from '#host/git/supersession';
import { fetchTip } from '#host/git/trunk';
import { loadPullRequests } from '#host/github/github';
import type { LedgerDraft, LedgerView } from '#stores/work-items/ledger-state';
import type { Context } from '../context';
import { admissionOf } from '../events/emit';

export interface WatchReport {
  landed: WorkItem[];
  /** Why a branch could not be looked at. */
  problems: string[];
}

/**
 * Looks once at each of a project's pull requests and pushed branches. Every change is made only if the item
 * still waits, so any number of processes may do this at once.
 */
export async function watchDeliveries(context: Context, project: Project): Promise<WatchReport> {
  const report: WatchReport = { landed: [], problems: [] };
  const items = context.ledger.read((ledger) =>
    ledger.unfinished().filter((item) => item.project === project.name),
  );
  for (const group of groupByBranch(items)) {
    try {
      const [first] = group;
      const pull = first?.disposition.delivery.pull_request;
      const fate =
        first && pull
          ? await lookAtPullRequest(context, project, first, pull)
          : await lookAtBranch(project, group);
      if (fate) report.landed.push(...(await concludeAll(context, project, group, fate)));
    } catch (error) {
      report.problems.push(`${group[0]?.id}: ${context.redact(messageOf(error))}`);
    }
  }
  return report;
}

function stillWaiting(ledger: LedgerView, { id }: WorkItem): Delivered | undefined {
  const item = ledger.get(id);
  return item && awaitsMerge(item) ? item : undefined;
}

/** With no pull request to ask, only git can show a merge. */
async function lookAtBranch(project: Project, group: readonly Delivered[]): Promise<Fate | undefined> {
  const tip = await fetchTip(trunkOf(project));
  const newest = group.at(-1)?.disposition.delivery.commit;
  const proof = tip && newest && (await proveOnTrunk(new Git(project.path), newest, tip));
  return proof ? { merged: true, commit: proof.trunkCommit } : undefined;
}

async function lookAtPullRequest(
  context: Context,
  project: Project,
  item: Delivered,
  pull: PullRequest,
): Promise<Fate | undefined> {
  const { ledger, env } = context;
  const github = await loadPullRequests();
  const { branch, answered = [] } = item.disposition.delivery;
  if (pull.number === undefined) {
    const pull_request = await github.openPullRequest(pull, branch, env);
    return ledger.update((draft) => {
      const current = stillWaiting(draft, item);
      if (!current?.disposition.delivery.pull_request?.draft) return undefined;
      const opened = withDelivery(current, { pull_request });
      const told = { ...opened, reason: deliveryReason(opened.disposition.delivery) };
      draft.apply({ item: told, events: [itemEvent('work_item_updated', told, Date.now())] });
      return undefined;
    });
  }
  const isBusy = (view: LedgerView) =>
    view.unfinished().some((other) => other.follows_up === item.id && !isSettled(other));
  const busyBefore = ledger.read(isBusy);
  const { fate, head } = await github.readPullRequest(pull, env);
  if (fate || busyBefore || item.follows_up !== undefined) return fate;
  const feedback = (await github.readFeedback(pull, head, answered, env)).map((each) => ({
    ...each,
    text: context.redact(each.text),
  }));
  const decide = (view: LedgerView) => {
    const current = isBusy(view) ? undefined : stillWaiting(view, item);
    const most = belongsToEndedCampaign(context, item) ? 0 : mostFollowUps(project);
    return current && answerFeedback(current, feedback, most, Date.now());
  };
  if (!ledger.read(decide)) return undefined;
  return ledger.update((draft) => {
    const { parent, followUp } = decide(draft) ?? {};
    if (parent) draft.apply(parent);
    if (followUp) draft.add(followUp);
    return undefined;
  });
}

const belongsToEndedCampaign = ({ campaigns }: Context, item: WorkItem) =>
  item.kind === 'campaign_cycle' &&
  !campaigns.list().some((each) => each.name === item.source?.ref && !hasEnded(each));

async function concludeAll(
  context: Context,
  project: Project,
  group: readonly Delivered[],
  fate: Fate,
): Promise<WorkItem[]> {
  // Whoever sees the item land should find its commit.
  if (fate.merged) await fetchTip(trunkOf(project));
  const settled = await context.ledger.update((ledger) =>
    group.flatMap((seen) => {
      const item = stillWaiting(ledger, seen);
      return item ? concludeOne(context, ledger, item, fate) : [];
    }),
  );
  const landed = settled.filter(({ state }) => state === 'landed');
  for (const { disposition } of landed) {
    const git = new Git(project.path);
    const { task_branch, delivery } = disposition ?? {};
    // `git branch` leaves one that the owner has checked out, and one that has gained commits is theirs.
    if (task_branch && (await git.commitOf(`refs/heads/${task_branch}`)) === delivery?.commit)
      await git.ask(['branch', '--delete', '--force', task_branch]);
  }
  return landed;
}

/** What follows from the outcome is in the same commit, so a crash can neither idle nor double a campaign. */
function concludeOne(context: Context, ledger: LedgerDraft, item: Delivered, fate: Fate): WorkItem {
  const now = Date.now();
  const change = conclude(item, fate, now);
  ledger.apply(change);
  const commit = change.item.state === 'landed' ? change.item.disposition?.landed_commit : undefined;
  const earlier =
    commit && item.resumes ? openLineage(item, ledger.unfinished(), (id) => ledger.get(id)) : [];
  for (const each of earlier)
    ledger.apply(supersede(each, commit ?? '', `landed through ${item.id} as ${commit}`, now));
  for (const dropped of dropFollowUps(item, ledger.unfinished(), now)) ledger.apply(dropped);
  if (item.kind === 'campaign_cycle' && !belongsToEndedCampaign(context, item))
    ledger.add(admissionOf(context, advanceAfterMerge(change.item, now)));
  return change.item;
}
