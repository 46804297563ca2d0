import { findCampaign } from '#domain/campaigns/campaign';
import { addOwnersDecision } from '#domain/memory/decisions';
import { memoryKeyOf } from '#domain/memory/keys';
import { withQuestion } from '#domain/tasks/brief';
import type { Context } from '../context';
import { cleanerOf } from './settled-work';

/** Writes the owner's decisions that a campaign still owes memory, and then strikes them off. Safe to repeat. */
export async function rememberDecisions(context: Context, name: string): Promise<void> {
  const campaign = context.campaigns.list().find((each) => each.name === name);
  if (!campaign?.memory_due) return;
  const { project, owner_decisions = [], memory_due: due } = campaign;
  const clean = cleanerOf(context);
  for (const [place, { decision, question, authorized_by, decided_at }] of owner_decisions.entries()) {
    if (!due.includes(place)) continue;
    const change = { action: 'campaign_decision', cause: `decision:${name}:${place}:${decided_at}` };
    await context.memory.changeOnce(memoryKeyOf(project), change, (draft) =>
      addOwnersDecision(draft, {
        statement: clean(withQuestion(decision, question)),
        rationale: clean(`Decided by ${authorized_by} for the campaign ${name}`),
      }),
    );
  }
  await context.campaigns.update((campaigns) => {
    const current = findCampaign(campaigns, name);
    const left = current.memory_due?.filter((place) => !due.includes(place));
    return {
      campaign: left ? { ...current, memory_due: left.length ? left : undefined } : current,
      events: [],
    };
  });
}
