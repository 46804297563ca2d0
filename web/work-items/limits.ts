import { tokensOf } from '#domain/spend/describe';
import type { WorkItem } from '#proto/foundry';

export const LIMITS = [
  { name: 'max_usd', label: 'Dollars in all', step: 'any' },
  { name: 'max_tokens', label: 'Tokens in all', step: 1 },
];

/** The limit that an item has spent, with the value that its form proposes. */
export function spentLimitOf({ failure_kind, state, reason, spend, lineage_spend = spend }: WorkItem) {
  if (failure_kind !== 'budget_spent' || state !== 'needs_decision') return undefined;
  const inTokens = reason.includes('token budget');
  const used = inTokens ? tokensOf(lineage_spend) : (lineage_spend?.usd ?? 0);
  const limit = LIMITS[Number(inTokens)];
  return limit && { ...limit, defaultValue: Math.ceil(used * 2) };
}
