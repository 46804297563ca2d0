import { useSearchParams } from 'wouter';
import { describeSpend, dollars, tokensOf } from '#domain/spend/describe';
import { listSome, plural } from '#domain/text';
import type { SpendRow } from '#proto/extensions';
import { useCall } from '../api/calls';
import { Page, Row, Rows, Section } from '../parts/layout';
import { Empty, Loaded } from '../parts/states';
import { costOf } from '../parts/text';

const SPANS = [7, 30, 90];
const DAY_MS = 86_400_000;

function DayBars({ days, rows, cap }: { days: string[]; rows: SpendRow[]; cap?: number }) {
  // Under a subscription there may be no price at all, and tokens are then the measure.
  const inDollars = rows.some(({ spend }) => spend?.usd);
  const bars = days.map((day) => {
    const spend = rows.find(({ key }) => key === day)?.spend;
    return { day, spend, amount: inDollars ? (spend?.usd ?? 0) : tokensOf(spend) };
  });
  const line = inDollars ? cap : undefined;
  const top = Math.max(line ?? 0, ...bars.map(({ amount }) => amount)) || 1;
  return (
    <figure className="panel chart">
      <div className="chart-scale">
        {inDollars ? dollars(top) : `${top.toLocaleString('en')} tokens`}
        {line === top && ', the daily cap'}
      </div>
      <ol className="plot bars">
        {bars.map(({ day, spend, amount }) => (
          <li key={day} title={`${day}: ${spend ? describeSpend(spend) : 'nothing'}`}>
            <div style={{ height: `${(amount / top) * 100}%` }} />
            <span className="hidden">
              {day}: {spend ? describeSpend(spend) : 'nothing'}
            </span>
          </li>
        ))}
      </ol>
      <figcaption>
        <span>{days[0]}</span>
        <span>today (UTC)</span>
      </figcaption>
    </figure>
  );
}

function Breakdown({ since, by }: { since: string; by: string }) {
  return (
    <Section title={`By ${by}`}>
      <Loaded query={useCall('getSpend', { since, by })}>
        {({ rows }) => (
          <Rows>
            {rows.map(({ key, spend }) => (
              <Row
                key={key}
                title={key}
                meta={[
                  plural(spend?.sessions ?? 0, 'session'),
                  tokensOf(spend) > 0 && `${tokensOf(spend).toLocaleString('en')} tokens`,
                ]}
                end={costOf(spend)}
              />
            ))}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}

export function SpendPage() {
  const [search, setSearch] = useSearchParams();
  const span = SPANS.find((days) => String(days) === search.get('days')) ?? 30;
  const days = Array.from({ length: span }, (_none, place) =>
    new Date(Date.now() - (span - 1 - place) * DAY_MS).toISOString().slice(0, 10),
  );
  const since = days[0] ?? '';
  const query = useCall('getSpend', { since, by: 'day' });
  const cap = useCall('getPacing', {}).data?.pacing?.daily_usd;
  const actions = SPANS.map((each) => (
    <button
      key={each}
      type="button"
      aria-pressed={each === span}
      onClick={() => setSearch({ days: String(each) })}
    >
      {each} days
    </button>
  ));
  return (
    <Page
      title="Spend"
      lead={query.data?.total && `${describeSpend(query.data.total)} in ${span} days.`}
      actions={actions}
    >
      <Loaded query={query}>
        {({ rows, total, unpriced_models }) =>
          total ? (
            <div className="stack">
              {unpriced_models.length > 0 && (
                <p className="banner">
                  No price is known for {listSome(unpriced_models)}. Add rates to{' '}
                  <code>token-rates.json</code> in the home.
                </p>
              )}
              <Section title="By day">
                <DayBars days={days} rows={rows} cap={cap} />
              </Section>
              <div className="halves">
                <Breakdown since={since} by="project" />
                <Breakdown since={since} by="provider" />
              </div>
            </div>
          ) : (
            <Empty>No agent has run in these {span} days. What tasks and campaigns use will show here.</Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
