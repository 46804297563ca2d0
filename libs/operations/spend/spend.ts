import { type Spend, totalSpend } from '#domain/agents/cost';
import { choose } from '#domain/registry/registration';
import { GROUPINGS, priced, type SpendRecord, spendReport } from '#domain/spend/spend';
import { parseSince } from '#domain/time';
import type { Context } from '../context';

export function recordsSince(
  { spend, settings }: Context,
  since: number,
  mentioning?: string,
): SpendRecord[] {
  const prices = settings.prices();
  return spend.since(since, mentioning).map((record) => priced(record, prices));
}

export function spentToday({ spend, settings }: Context, now: number): Spend | undefined {
  const prices = settings.prices();
  return totalSpend(spend.ofDay(now).map((record) => priced(record, prices)));
}

export function reportSpend(context: Context, since: string, by: string) {
  const grouping = choose('grouping', GROUPINGS, by || 'project');
  return spendReport(
    recordsSince(context, since ? parseSince('since', since, Date.now()) : 0),
    grouping,
    context.settings.prices(),
  );
}
