import type { Spend } from '../agents/cost';
import { invalid } from '../errors';
import { dollars, tokensOf } from './describe';

/** Limits on what agents may use. One that is unset does not bind. */
export interface SpendLimits {
  max_usd?: number;
  max_tokens?: number;
}

/** Limits, and what has been used against them. */
export interface Budget {
  of: 'task' | 'campaign' | 'request';
  limits: SpendLimits;
  spend: Spend | undefined;
}

/** Says which limit is reached, if one is. */
export function overspent(limits: SpendLimits | undefined, spend: Spend | undefined): string | undefined {
  const { max_usd = Number.POSITIVE_INFINITY, max_tokens = Number.POSITIVE_INFINITY } = limits ?? {};
  const [usd, tokens] = [spend?.usd ?? 0, tokensOf(spend)];
  if (usd >= max_usd) return `the money budget is spent ($${usd.toFixed(2)} of ${dollars(max_usd)})`;
  return tokens >= max_tokens ? `the token budget is spent (${tokens} of ${max_tokens})` : undefined;
}

export interface SpentBudget {
  of: Budget['of'];
  limit: keyof SpendLimits;
  reason: string;
}

export function firstSpent(budgets: readonly Budget[]): SpentBudget | undefined {
  for (const { of, limits, spend } of budgets) {
    const reason = overspent(limits, spend);
    if (reason)
      return { of, limit: overspent({ max_usd: limits.max_usd }, spend) ? 'max_usd' : 'max_tokens', reason };
  }
  return undefined;
}

/** The dollars that the tightest budget has left. */
export function dollarsLeft(budgets: readonly Budget[]): number | undefined {
  const left = budgets.flatMap(({ limits: { max_usd }, spend }) =>
    max_usd === undefined ? [] : max_usd - (spend?.usd ?? 0),
  );
  return left.length > 0 ? Math.min(...left) : undefined;
}

/** Each limit from the first of `sources` that sets it. */
export const limitsFrom = (sources: readonly (SpendLimits | undefined)[]): SpendLimits => ({
  max_usd: sources.map((each) => each?.max_usd).find(Boolean),
  max_tokens: sources.map((each) => each?.max_tokens).find(Boolean),
});

/** For a request, where 0 means unset. */
export function checkSpendLimits({ max_usd = 0, max_tokens = 0 }: SpendLimits): void {
  if (!(max_usd >= 0 && Number.isFinite(max_usd))) throw invalid('max_usd is no sum; give one such as 2.5');
  if (!(max_tokens >= 0 && Number.isSafeInteger(max_tokens)))
    throw invalid('max_tokens is no whole number; give one such as 500000');
}
