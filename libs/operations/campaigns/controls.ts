import { setTimeout as sleep } from 'node:timers/promises';
import type { Raise } from '#domain/campaigns/budget';
import { type Campaign, type CampaignChange, findCampaign } from '#domain/campaigns/campaign';
import { advanceRequest } from '#domain/campaigns/cycle-request';
import { holdingUp, inFlight, isAdvance, leftBehind, resumptionsInFlight } from '#domain/campaigns/cycles';
import {
  approvePlan,
  type Cancellation,
  type Continuation,
  cancel,
  checkUnrevised,
  complete,
  decide,
  pause,
  raiseBudget,
  requireStatus,
  resume,
} from '#domain/campaigns/owner-actions';
import { checkStillAsked, pausedEscalation } from '#domain/campaigns/questions';
import { messageOf } from '#domain/errors';
import { newRootEvent } from '#domain/events/event';
import { readyToStop, requireText } from '#domain/work-items/owner-actions';
import { isRunning, isSettled, isWaiting, rootOf } from '#domain/work-items/work-item';
import { requestStop, runFolder, stopRequestOf } from '#stores/runs/run-folder';
import type { Context } from '../context';
import { addToLedger, admissionOf } from '../events/emit';
import { rememberDecisions } from '../memory/campaign-decisions';
import { endProcessesOf, runningItems } from '../work-items/stop';
import { runPlan } from './plans';
import { campaignSpend, getCampaign, openEscalation } from './queries';

const SETTLE_WAIT_MS = 30_000;

type Named = { name: string };
type Act = (campaign: Campaign, now: number) => CampaignChange;

function change(context: Context, { name }: Named, act: Act): Promise<CampaignChange> {
  return context.campaigns.update((campaigns) => {
    const changed = act(findCampaign(campaigns, name), Date.now());
    // Offline there is nobody to observe an ending, and the contract says that none is emitted.
    return context.offline ? { ...changed, events: [] } : changed;
  });
}

export const pauseCampaign = (context: Context, request: Named) => change(context, request, pause);

export const raiseCampaignBudget = (context: Context, request: Named & Raise & { based_on: string }) =>
  change(context, request, (campaign, now) => {
    checkUnrevised(campaign, request.based_on);
    return raiseBudget(campaign, request, now);
  });

/** As `change`, unless the campaign no longer asks what the caller saw. */
const changeIfStillAsked = (context: Context, request: Named & Continuation, act: Act) =>
  change(context, request, (campaign, now) => {
    if (request.escalated_at !== undefined)
      checkStillAsked(
        campaign.name,
        openEscalation(context, campaign) ?? pausedEscalation(campaign),
        request.escalated_at,
      );
    return act(campaign, now);
  });

export const resumeCampaign = (context: Context, request: Named & Continuation) =>
  changeIfStillAsked(context, request, (campaign, now) =>
    resume(campaign, request, campaignSpend(context, campaign), now),
  );

export async function decideCampaign(
  context: Context,
  request: Named & Continuation & { decision: string },
): Promise<CampaignChange> {
  requireText('the decision', request.decision);
  try {
    return await changeIfStillAsked(context, request, (campaign, now) =>
      decide(campaign, request.decision, request, campaignSpend(context, campaign), now),
    );
  } finally {
    // Also after a refusal, which is what the retry of a call that died halfway gets. The scheduler does it too.
    await rememberDecisions(context, request.name).catch((error: unknown) =>
      context.logger.warn({ campaign: request.name }, `memory will be written later: ${messageOf(error)}`),
    );
  }
}

export async function completeCampaign(
  context: Context,
  request: Named & { reason: string },
): Promise<CampaignChange> {
  requireText('the reason', request.reason);
  const completed = await change(context, request, (campaign, now) =>
    complete(campaign, request.reason, now),
  );
  await windUpSoon(context);
  return completed;
}

export async function cancelCampaign(
  context: Context,
  { name, reason, terminate_now, discard_work }: Named & Cancellation,
): Promise<CampaignChange> {
  requireText('the reason', reason);
  const running = () => (terminate_now ? inFlight(name, runningItems(context)) : []);
  const [aborted] = running();
  const details = { aborted_event_id: aborted?.root_event_id, aborted_trace_id: aborted?.trace_id };
  // Saved first, so that a crash cannot revive the campaign, and a failed save kills nothing.
  const cancelled = await change(context, { name }, (campaign, now) =>
    cancel(campaign, { reason: reason.trim(), terminate_now, discard_work, ...details }, now),
  );
  await windUpSoon(context);
  if (!cancelled.campaign.stop_request) return cancelled;
  for (
    const giveUpAt = performance.now() + SETTLE_WAIT_MS;
    running().length > 0 && performance.now() < giveUpAt;
  )
    await sleep(50);
  await endProcessesOf(context, running());
  return cancelled;
}

export function approveCampaignPlan(context: Context, request: Named & { made_at: string }) {
  return change(context, request, (campaign, now) =>
    approvePlan(campaign, request.made_at, campaignSpend(context, campaign), now),
  );
}

/** Dispatches an advance, unless the campaign has work in flight. The check and the dispatch are one step. */
export async function advanceCampaign(
  context: Context,
  name: string,
  operator_origin: string,
  plan_only = false,
) {
  // What its plan would start in a moment counts as in flight.
  await runPlan(context, getCampaign(context, name), { asksForAdvance: false });
  return context.campaigns.update(async (campaigns) => {
    const campaign = findCampaign(campaigns, name);
    requireStatus(campaign, plan_only ? 'plan' : 'advance', ['active', 'staged']);
    const more = { operator_origin: operator_origin || undefined, plan_only: plan_only || undefined };
    const root = newRootEvent(advanceRequest(campaign, more), Date.now());
    const answer = await context.ledger.update((ledger) => {
      const items = ledger.unfinished();
      const [busy] = [...holdingUp(name, items), ...resumptionsInFlight(name, items)];
      if (!busy) return { dispatched: addToLedger(ledger, admissionOf(context, root)), root };
      return {
        in_flight: {
          kind: isAdvance(busy) ? 'advance' : 'cycle',
          work_item_id: busy.id,
          state: busy.state,
          event_id: rootOf(busy)?.id,
        },
      };
    });
    return { campaign, events: [], ...answer };
  });
}

/** The ending is saved, and the scheduler does this too, so trouble here must not fail the call. */
async function windUpSoon(context: Context): Promise<void> {
  if (!context.offline)
    await windUpCampaigns(context).catch((err: unknown) =>
      context.logger.warn({ err }, 'could not wind up a campaign yet'),
    );
}

/** Brings the ledger in line with campaigns that have ended. It is safe to repeat. */
export async function windUpCampaigns({ campaigns: store, ledger, home }: Context): Promise<void> {
  const campaigns = store.list();
  const items = ledger.read((view) => view.unfinished());
  const toStop = campaigns.flatMap(({ name, stop_request }) =>
    // An item that has not run has nothing to stop, and one that waits must run once more to preserve its work.
    stop_request
      ? inFlight(name, items)
          .filter((item) => item.attempt && !isSettled(item) && !stopRequestOf(runFolder(home, item.id)))
          .map((item) => ({ item, stop_request }))
      : [],
  );
  if (toStop.length === 0 && campaigns.every((campaign) => leftBehind(campaign, items, 0).length === 0))
    return;
  await ledger.update((draft) => {
    for (const { item, stop_request } of toStop) {
      const current = draft.get(item.id);
      if (current && (isRunning(current) || isWaiting(current)))
        requestStop(runFolder(home, item.id), { ...stop_request, cancel: true });
      if (current && isWaiting(current)) draft.apply({ item: readyToStop(current), events: [] });
    }
    for (const campaign of campaigns)
      for (const each of leftBehind(campaign, draft.unfinished(), Date.now())) draft.apply(each);
  });
}
