import { shortCommit } from '#domain/text';
import type { CampaignDetail, DoneEvidence, WorkItem } from '#proto/foundry';
import { call, ORIGIN, useCall } from '../api/calls';
import { ActionButton } from '../parts/controls';
import { Columns, Meta, Page, Row, Rows, Section } from '../parts/layout';
import { Meter } from '../parts/meter';
import { Empty, Loaded } from '../parts/states';
import { Badge, costOf, When } from '../parts/text';
import { SpendMeters } from '../spend/spend-meters';
import { ItemLink } from '../work-items/item-link';
import { BurnChart } from './burn-chart';
import { ContinueForm, EscalationCard } from './escalation-card';

function Timeline({ campaign, items }: { campaign: CampaignDetail; items: WorkItem[] }) {
  const cycles = items
    .filter((item) => item.source?.cycle !== undefined || !item.settled_at || item.state === 'failed')
    .map((item) => ({
      key: item.id,
      at: item.submitted_at,
      tone: item.state,
      title: <ItemLink item={item} />,
      meta: [
        <Badge key="state" of={item.state} />,
        item.source?.cycle === undefined ? 'Formation' : `Cycle ${item.source.cycle}`,
        item.landed_commit && <code key="commit">{shortCommit(item.landed_commit)}</code>,
        costOf(item.spend),
      ],
    }));
  const decisions = campaign.owner_decisions.map(({ decision, question, authorized_by, decided_at }) => ({
    key: decided_at + decision,
    at: decided_at,
    tone: 'decision',
    title: <span className="prose">{question ? `${decision}\nThat answers: ${question}` : decision}</span>,
    meta: [`Decision by ${authorized_by}`],
  }));
  const entries = [...cycles, ...decisions].sort((a, b) => b.at.localeCompare(a.at));
  if (entries.length === 0) return <Empty>No cycle has run. Advance the campaign to begin.</Empty>;
  return (
    <ol className="timeline">
      {entries.map(({ key, at, tone, title, meta }) => (
        <li key={key} className={tone}>
          <div className="row-title">{title}</div>
          <Meta parts={[...meta, <When key="when" at={at} />]} />
        </li>
      ))}
    </ol>
  );
}

function Evidence({
  campaign,
  of: { kind, command, statement, required },
}: {
  campaign: CampaignDetail;
  of: DoneEvidence;
}) {
  if (kind !== 'gate') return <Row title={statement} meta={['Judged by review']} />;
  const red = campaign.failing_gates.includes(command);
  return (
    <Row
      title={<code>{command}</code>}
      meta={[required ? 'Gate' : 'Optional gate', red && 'red at the last formation']}
      end={red && <Badge of="failed" />}
    />
  );
}

function Controls({ campaign: { name, status }, busy }: { campaign: CampaignDetail; busy: boolean }) {
  if (status !== 'active' && status !== 'staged') return null;
  return (
    <>
      {!busy && (
        <ActionButton
          act={() =>
            call('advanceCampaign', { name, operator_origin: ORIGIN }).then(() => `${name} goes on.`)
          }
        >
          Advance
        </ActionButton>
      )}
      <ActionButton
        act={() => call('pauseCampaign', { name }).then(() => `${name} dispatches no more cycles.`)}
      >
        Pause
      </ActionButton>
    </>
  );
}

export function CampaignPage({ name }: { name: string }) {
  const query = useCall('getCampaign', { name });
  const itemsQuery = useCall('listWorkItems', { source_kind: 'campaign', source_ref: name });
  const campaign = query.data?.campaign;
  if (!campaign)
    return (
      <Page title={name}>
        <Loaded query={query}>{() => null}</Loaded>
      </Page>
    );
  const items = (itemsQuery.data?.items ?? []).toSorted((a, b) =>
    a.submitted_at.localeCompare(b.submitted_at),
  );
  const aside = (
    <>
      <Section title="Budget">
        <div className="panel padded">
          <Meter
            label="Cycles"
            shown={String(campaign.cycles_completed)}
            used={campaign.cycles_completed}
            cap={campaign.max_cycles}
          />
          <SpendMeters spend={campaign.spend} usd={campaign.max_usd} tokens={campaign.max_tokens} />
          <BurnChart campaign={campaign} items={items} />
        </div>
      </Section>
      <Section title="Done when">
        <Rows>
          {campaign.done_evidence.map((each) => (
            <Evidence key={each.command + each.statement} campaign={campaign} of={each} />
          ))}
        </Rows>
      </Section>
    </>
  );
  return (
    <Page
      title={name}
      lead={
        <Meta
          parts={[
            <Badge key="state" of={campaign.status} />,
            campaign.project,
            `${campaign.cycles_landed} landed`,
            campaign.authorized_by && `owner: ${campaign.authorized_by}`,
          ]}
        />
      }
      actions={<Controls campaign={campaign} busy={items.some((item) => !item.settled_at)} />}
    >
      <Columns aside={aside}>
        <Section title="Mission">
          <p className="panel padded prose">{campaign.mission}</p>
        </Section>
        {campaign.status === 'escalated' && (
          <Section title="Needs you">
            <EscalationCard name={name} />
          </Section>
        )}
        {campaign.status === 'paused' && (
          <Section title="Paused">
            <div className="card">
              <ContinueForm campaign={campaign} />
            </div>
          </Section>
        )}
        <Section title="Cycles and decisions" note="newest first">
          <Loaded query={itemsQuery}>{() => <Timeline campaign={campaign} items={items} />}</Loaded>
        </Section>
      </Columns>
    </Page>
  );
}
