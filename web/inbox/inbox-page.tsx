import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Link } from 'wouter';
import { plural } from '#domain/text';
import type { ProviderHold } from '#proto/foundry';
import { call, ORIGIN, useCall } from '../api/calls';
import { EscalationCard } from '../campaigns/escalation-card';
import { ActionButton } from '../parts/controls';
import { Columns, Meta, Page, Section } from '../parts/layout';
import { Empty, Loaded } from '../parts/states';
import { Badge, costOf, Sentence, When } from '../parts/text';
import { SpendMeters } from '../spend/spend-meters';
import { OpenItemCard } from '../work-items/open-item';
import { Landed, useLanded } from './landed';
import { useVisit } from './last-visit';

const PAGE_SIZE = 20;

async function whatWaits(limit: number) {
  const [{ campaigns }, { items, total }] = await Promise.all([
    call('listCampaigns', {}),
    call('listInbox', { limit }),
  ]);
  return {
    escalated: campaigns.filter(({ status }) => status === 'escalated'),
    items,
    total,
    more: total > items.length,
  };
}

function HoldCard({ hold: { provider, kind, message, until } }: { hold: ProviderHold }) {
  const lift = async () => {
    await call('resumePacing', { providers: [provider], operator_origin: ORIGIN });
    return `${provider} may launch again.`;
  };
  return (
    <article className="card" aria-label={`${provider} is held`}>
      <Meta
        parts={[
          <Badge key="state" of="held" />,
          'Provider',
          <span key="until">
            next try <When at={until} />
          </span>,
        ]}
      />
      <h3>
        {provider} {kind === 'auth' ? 'is not signed in' : 'has reached its quota'}
      </h3>
      <p>
        {message} {kind === 'auth' && <Sentence text="`foundry doctor` shows how to sign in." />}
      </p>
      <div className="actions">
        <ActionButton act={lift}>Try it now</ActionButton>
      </div>
    </article>
  );
}

export function InboxPage() {
  const [pageSize, setPageSize] = useState(PAGE_SIZE);
  const waiting = useQuery({
    queryKey: ['inbox', pageSize],
    queryFn: () => whatWaits(pageSize),
    placeholderData: keepPreviousData,
  });
  useVisit();
  const pacingQuery = useCall('getPacing', {});
  const pacing = pacingQuery.data?.pacing;
  const landed = useLanded().data;
  const holds = pacing?.provider_holds ?? [];
  const count = (waiting.data?.escalated.length ?? 0) + (waiting.data?.total ?? 0) + holds.length;
  const summary = waiting.data &&
    pacing &&
    landed && [
      count === 0 ? 'Nothing needs you.' : `${plural(count, 'thing')} ${count === 1 ? 'needs' : 'need'} you.`,
      `${landed.more ? 'Over ' : ''}${plural(landed.items.length, 'commit')} landed.`,
      pacing.spent_today && `Today: ${costOf(pacing.spent_today)}.`,
    ];
  const aside = (
    <>
      <Section title="Today" note="since midnight UTC">
        <Loaded query={pacingQuery}>
          {() => (
            <div className="panel padded">
              <SpendMeters
                spend={pacing?.spent_today}
                usd={pacing?.daily_usd}
                tokens={pacing?.daily_tokens}
              />
              <Link href="/queue">
                {pacing?.running} running, {pacing?.waiting_items.length} waiting
                {pacing?.paused_lanes.length ? `, ${plural(pacing.paused_lanes.length, 'lane')} paused` : ''}
              </Link>
            </div>
          )}
        </Loaded>
      </Section>
      <Landed />
    </>
  );
  return (
    <Page title="Inbox" lead={summary ? summary.filter(Boolean).join(' ') : '\u00a0'}>
      <Columns aside={aside}>
        <Section title="Needs you">
          <Loaded query={waiting}>
            {({ escalated, items, more }) => (
              <div className="cards">
                {count === 0 && (
                  <Empty>
                    All clear. Questions, failures and kept work will wait for you here.{' '}
                    <Link href="/queue">Give it a task</Link>.
                  </Empty>
                )}
                {holds.map((hold) => (
                  <HoldCard key={hold.provider} hold={hold} />
                ))}
                {escalated.map(({ name }) => (
                  <EscalationCard key={name} name={name} />
                ))}
                {items.map((item) => (
                  <OpenItemCard key={item.id} item={item} />
                ))}
                {more && (
                  <button type="button" onClick={() => setPageSize(pageSize + PAGE_SIZE)}>
                    Show more
                  </button>
                )}
              </div>
            )}
          </Loaded>
        </Section>
      </Columns>
    </Page>
  );
}
