import { daysOfSpan, describeAmount, measure, measuresInDollars } from '#domain/spend/chart';
import { describeSpend } from '#domain/spend/describe';
import { plural } from '#domain/text';
import type { SpendRow } from '#proto/extensions';

export function DayBars({ span, rows, cap }: { span: number; rows: SpendRow[]; cap?: number }) {
  const inDollars = measuresInDollars(rows.map(({ spend }) => spend));
  const days = daysOfSpan(
    span,
    Date.now(),
    rows.map(({ key }) => key),
  );
  const bars = days.map((day) => {
    const spend = rows.find(({ key }) => key === day)?.spend;
    return { day, said: `${day}: ${spend ? describeSpend(spend) : 'nothing'}`, ...measure(spend, inDollars) };
  });
  const line = inDollars ? cap : undefined;
  const top = Math.max(line ?? 0, ...bars.map(({ amount }) => amount));
  const unknown = bars.filter(({ known }) => known !== 'all').length;
  return (
    <figure className="panel chart">
      <div className="chart-scale">
        {top > 0 && describeAmount(top, inDollars)}
        {top > 0 && line === top && ', the daily cap'}
      </div>
      <ol className="plot bars">
        {bars.map(({ day, said, amount, known }) => (
          <li key={day} title={said} data-known={known}>
            <div style={{ height: `${(amount / (top || 1)) * 100}%` }} />
            <span className="hidden">{said}</span>
          </li>
        ))}
      </ol>
      <figcaption>
        <span>{days[0]}, in part</span>
        <span>today (UTC)</span>
      </figcaption>
      {unknown > 0 && (
        <p>
          <span className="unknown-key" />
          On {plural(unknown, 'day')}, some or all of the {inDollars ? 'cost' : 'use'} is unknown.
        </p>
      )}
    </figure>
  );
}
