import { dollars, tokensOf } from './describe';

type Used = Parameters<typeof tokensOf>[0];

const DAY_MS = 86_400_000;

/** Under a subscription there may be no price at all, and tokens are then the measure. */
export const measuresInDollars = (spends: readonly Used[]) =>
  spends.some((spend) => spend?.usd) || !spends.some(tokensOf);

export const describeAmount = (amount: number, inDollars: boolean) =>
  inDollars ? dollars(amount) : `${amount.toLocaleString('en')} tokens`;

/** The amount to draw, and how much of the true one it is. Where no agent ran, zero is the whole truth. */
export function measure(spend: Used, inDollars: boolean): { amount: number; known: 'all' | 'part' | 'none' } {
  if (!spend) return { amount: 0, known: 'all' };
  if (!inDollars) return { amount: tokensOf(spend), known: tokensOf(spend) > 0 ? 'all' : 'none' };
  if (spend.usd === undefined) return { amount: 0, known: 'none' };
  return { amount: spend.usd, known: spend.basis === 'partially_priced' ? 'part' : 'all' };
}

/** The UTC days that a span back from now touches, with any other that was reported, as when two clocks differ. */
export function daysOfSpan(days: number, now: number, reported: readonly string[]): string[] {
  const touched = Array.from({ length: days + 1 }, (_none, back) =>
    new Date(now - back * DAY_MS).toISOString().slice(0, 10),
  );
  return [...new Set([...touched, ...reported])].sort();
}
