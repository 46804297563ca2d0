import { type Campaign, findCampaign, hasEnded, type PlannedObjective } from '#domain/campaigns/campaign';
import { advanceRequest, cycleRequest } from '#domain/campaigns/cycle-request';
import { carryIntoPlan, holdingUp, resumptionsInFlight } from '#domain/campaigns/cycles';
import {
  type AttemptsOf,
  cycleEventId,
  dueAdvanceId,
  predecessorsOf,
  stepPlan,
  underWay,
} from '#domain/campaigns/plan-progress';
import { describeRedCi } from '#domain/deliveries/trunk-ci';
import { type FoundryEvent, newRootEvent } from '#domain/events/event';
import { workItemIdFor } from '#domain/ids';
import { paragraphs } from '#domain/markdown';
import { oneLine, shortCommit, truncate } from '#domain/text';
import { Git } from '#host/git/git';
import type { LedgerView } from '#stores/work-items/ledger-state';
import { admitWithProviders } from '../agents/providers';
import type { Context } from '../context';
import { redTrunkCi } from '../deliveries/trunk-ci';
import { attemptsWith } from '../work-items/lineage';
import { campaignSpend } from './queries';

const EARLIER_CHANGES_LENGTH = 24_000;
const GIT_TIMEOUT_MS = 10_000;

export const attemptsIn =
  (ledger: LedgerView, campaign: Campaign): AttemptsOf =>
  (cycle) => {
    const item = ledger.get(workItemIdFor(cycleEventId(campaign, cycle)));
    return item ? attemptsWith(ledger, item) : [];
  };

const stepped = (context: Context, campaign: Campaign) =>
  context.ledger.read((ledger) =>
    stepPlan(campaign, attemptsIn(ledger, campaign), () => campaignSpend(context, campaign)),
  );

/**
 * Records how a plan's cycles have ended, starts those that are ready, and asks for an advance when none is left. A cycle
 * is first given its number and then admitted, so after a crash in between, the next call finds that it is missing.
 */
export async function runPlan(
  context: Context,
  seen: Campaign,
  { asksForAdvance = true } = {},
): Promise<void> {
  if (!seen.plan) return;
  const { campaign } =
    stepped(context, seen) === seen
      ? { campaign: seen }
      : await context.campaigns.update((campaigns) => ({
          campaign: stepped(context, findCampaign(campaigns, seen.name)),
          events: [],
        }));
  if (hasEnded(campaign)) return;
  const isMissing = (eventId: string) => context.ledger.read((ledger) => !ledger.get(workItemIdFor(eventId)));
  const cycles = await Promise.all(
    underWay(campaign)
      .filter(({ cycle = 0 }) => isMissing(cycleEventId(campaign, cycle)))
      .map((objective) => cycleRoot(context, campaign, objective)),
  );
  const due = dueAdvanceId(campaign);
  const isBusy = (ledger: LedgerView) =>
    [holdingUp, resumptionsInFlight].some((find) => find(campaign.name, ledger.unfinished()).length > 0);
  const wantsAdvance = asksForAdvance && due !== undefined && isMissing(due) && !context.ledger.read(isBusy);
  const roots = wantsAdvance ? [{ ...newRootEvent(advanceRequest(campaign), Date.now()), id: due }] : cycles;
  if (roots.length === 0) return;
  await context.ledger.update((ledger) => {
    // A cancellation is saved before it withdraws the queued cycles, so none slips in behind it.
    if (hasEnded(findCampaign(context.campaigns.list(), campaign.name)) || (wantsAdvance && isBusy(ledger)))
      return;
    for (const root of roots.filter(({ id }) => !ledger.get(workItemIdFor(id)))) {
      // It is never refused, which would leave nothing to say why. With no project, it fails when it runs.
      const admission = admitWithProviders(
        context,
        root,
        context.registry.list().find(({ name }) => name === root.project),
      );
      ledger.add(admission);
      if (!wantsAdvance)
        for (const change of carryIntoPlan(campaign, admission.item, ledger.unfinished(), Date.now()))
          ledger.apply(change);
    }
  });
}

async function cycleRoot(
  context: Context,
  campaign: Campaign,
  planned: PlannedObjective,
): Promise<FoundryEvent> {
  const { id, project, objective, base_ref, cycle = 0 } = planned;
  const red = redTrunkCi(context, project);
  const request = cycleRequest(campaign, cycle, {
    prompt: objective,
    base_ref,
    ci_failure: red && describeRedCi(red),
    plan_objective: id,
    earlier_changes: await earlierChanges(context, campaign, planned),
  });
  return { ...newRootEvent({ ...request, project }, Date.now()), id: cycleEventId(campaign, cycle) };
}

/** An agent can read its own project's history, but of another's it has only what it is told. */
async function earlierChanges({ registry }: Context, campaign: Campaign, planned: PlannedObjective) {
  const before = predecessorsOf(planned, campaign);
  const room = Math.floor(EARLIER_CHANGES_LENGTH / before.length);
  const told = before.map(async ({ id, project, objective, result: { commit = '', account } = {} }) => {
    const path = registry.list().find(({ name }) => name === project)?.path;
    const form = project === planned.project ? ['--stat'] : ['--stat', '--patch'];
    const change =
      path &&
      commit &&
      (await new Git(path)
        .ask(['diff-tree', '-r', '--find-renames', ...form, `${commit}^`, commit], {
          timeoutMs: GIT_TIMEOUT_MS,
        })
        .catch(() => undefined));
    const head = `${id}, in ${project}${commit && `, as ${shortCommit(commit)}`}: ${oneLine(objective, 300)}`;
    return truncate(paragraphs(head, account && `Its agent said: ${account}`, change), room);
  });
  return paragraphs(...(await Promise.all(told))) || undefined;
}
