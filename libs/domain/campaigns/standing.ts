// What the CLI and the dashboard both say of a campaign, as the API gives it.
import { tokensOf } from '../spend/describe';

interface Limits {
  cycles_completed: number;
  max_cycles: number;
  stalled_cycles: number;
  max_stalled_cycles: number;
  max_usd?: number;
  max_tokens?: number;
  spend?: Parameters<typeof tokensOf>[0];
}

/** Which of its limits it has reached, by the name of the amount that raises each. */
export const limitsReached = ({ spend, max_usd, max_tokens, ...counts }: Limits) => ({
  add_cycles: counts.cycles_completed >= counts.max_cycles,
  add_usd: max_usd !== undefined && (spend?.usd ?? 0) >= max_usd,
  add_tokens: max_tokens !== undefined && tokensOf(spend) >= max_tokens,
  add_stalled_cycles: counts.stalled_cycles >= counts.max_stalled_cycles,
});

export const escalationOf = <Escalation>(campaign: {
  open_escalation?: Escalation;
  paused_escalation?: Escalation;
}) => campaign.open_escalation ?? campaign.paused_escalation;

/** A plan's objectives in groups, each of which waits only for those before it. */
export function wavesOf<Objective extends { id: string; after: readonly string[] }>(
  objectives: readonly Objective[],
) {
  const waves: Objective[][] = [];
  for (let left = objectives; left.length > 0; ) {
    const waiting = left.filter(({ after }) => left.some(({ id }) => after.includes(id)));
    // What has landed may name an id that a later plan has used again, and so seem to wait in a circle.
    const later = waiting.length < left.length ? waiting : [];
    waves.push(left.filter((each) => !later.includes(each)));
    left = later;
  }
  return waves;
}

/** While its cycle is under way, the item knows more than the plan. */
export const progressOf = ({ state }: { state: string }, item?: { state: string }) =>
  state === 'under_way' ? (item?.state ?? 'queued') : state === 'gaps' ? 'landed_with_gaps' : state;
