import { type Spend, totalSpend } from '#domain/agents/cost';
import { choose } from '#domain/registry/registration';
import { GROUPINGS, priced, type SpendRecord, spendReport } from '#domain/spend/spend';
import { parseSince, startOfUtcDay } from '#domain/time';
import type { Context } from '../context';

export function recordsSince(
  { spend, settings }: Context,
  since: number,
  mentioning?: string,
): SpendRecord[] {
  const prices = settings.prices();
  return spend.since(since, mentioning).map((record) => priced(record, prices));
}

export const spentToday = (context: Context, now: number): Spend | undefined =>
  totalSpend(recordsSince(context, startOfUtcDay(now)));

export function reportSpend(context: Context, since: string, by: string) {
  const grouping = choose('grouping', GROUPINGS, by || 'project');
  return spendReport(
    recordsSince(context, since ? parseSince('since', since, Date.now()) : 0),
    grouping,
    context.settings.prices(),
  );
}
