import { useSearchParams } from 'wouter';
import { describeSpend } from '#domain/spend/describe';
import { listSome } from '#domain/text';
import { useCall } from '../api/calls';
import { Columns, Page, Section } from '../parts/layout';
import { Empty, Loaded } from '../parts/states';
import { Breakdown } from './breakdown';
import { DailyCaps } from './daily-caps';
import { DayBars } from './day-bars';

const SPANS = [7, 30, 90];

export function SpendPage() {
  const [search, setSearch] = useSearchParams();
  const span = SPANS.find((days) => String(days) === search.get('days')) ?? 30;
  const since = `${span}d`;
  const query = useCall('getSpend', { since, by: 'day' });
  const pacingQuery = useCall('getPacing', {});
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
  const today = (
    <Section title="Today" note="since midnight UTC">
      <Loaded query={pacingQuery}>{({ pacing }) => pacing && <DailyCaps pacing={pacing} />}</Loaded>
    </Section>
  );
  const total = query.data?.total;
  return (
    <Page
      title="Spend"
      lead={`The last ${span} days${total ? `: ${describeSpend(total)}` : ''}.`}
      actions={actions}
    >
      <div className="stack">
        <Columns aside={today}>
          <Section title="Each day">
            <Loaded query={query}>
              {({ rows }) =>
                total ? (
                  <DayBars span={span} rows={rows} cap={pacingQuery.data?.pacing?.daily_usd} />
                ) : (
                  <Empty>
                    No agent has run in these {span} days. What tasks and campaigns use will show here.
                  </Empty>
                )
              }
            </Loaded>
          </Section>
          {query.data && query.data.unpriced_models.length > 0 && (
            <p className="banner">
              No price is known for {listSome(query.data.unpriced_models)}. Add rates to{' '}
              <code>token-rates.json</code> in the home.
            </p>
          )}
        </Columns>
        {total && (
          <div className="halves" key={since}>
            <Breakdown since={since} by="project" />
            <Breakdown since={since} by="provider" />
            <Breakdown since={since} by="item" />
            <Breakdown since={since} by="day" />
          </div>
        )}
      </div>
    </Page>
  );
}
