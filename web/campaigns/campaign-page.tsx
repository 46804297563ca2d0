import { Link } from 'wouter';
import { failingGateName } from '#domain/campaigns/done-gates';
import type { CampaignDetail, DoneEvidence } from '#proto/foundry';
import { useCall } from '../api/calls';
import { Bullets, Columns, Facts, Meta, Page, Row, Rows, Section } from '../parts/layout';
import { Meter } from '../parts/meter';
import { Loaded } from '../parts/states';
import { Badge, Prose } from '../parts/text';
import { DollarLimitWarnings, SpendMeters } from '../spend/spend-meters';
import { BurnChart } from './burn-chart';
import { AddBudget, Endings, PauseButton } from './controls';
import { NextStep, UnsentAnswer, waitsForOwner } from './escalation-card';
import { GateTrial, TryGatesButton } from './gate-trial';
import { PlanBoard, Stages } from './plan';
import { Timeline } from './timeline';

function Evidence({ of, red }: { of: DoneEvidence; red: boolean }) {
  const { kind, command, statement, required, project, all_projects } = of;
  if (kind !== 'gate') return <Row title={statement} meta={['Judged by review']} />;
  return (
    <Row
      title={<code>{command}</code>}
      meta={[
        required ? 'Gate' : 'Optional gate',
        all_projects ? 'over all projects' : project,
        red && 'red at the last formation',
      ]}
      end={red && <Badge of="failed" />}
    />
  );
}

function Mission({ campaign }: { campaign: CampaignDetail }) {
  const { mission, escalation, context_paths, stage_providers, agent_provider } = campaign;
  const facts = {
    'Asks when': escalation.length > 0 && <Bullets of={escalation} />,
    'At once': campaign.max_parallel > 1 && `up to ${campaign.max_parallel} cycles`,
    Plans: campaign.approve_plans && 'Each waits for your approval',
    Context: context_paths.join(', '),
    'Formed by': stage_providers?.formation || agent_provider,
    'Coded by': stage_providers?.execution || agent_provider,
    'Reviewed by': stage_providers?.review,
  };
  return (
    <div className="panel padded">
      <Prose text={mission} />
      {Object.values(facts).some(Boolean) && <Facts of={facts} />}
    </div>
  );
}

const Count = ({ label, used, cap }: { label: string; used: number; cap: number }) => (
  <Meter label={label} shown={String(used)} used={used} cap={cap} />
);

export function CampaignPage({ name }: { name: string }) {
  const query = useCall('getCampaign', { name });
  const workQuery = useCall('listCampaignWork', { name });
  const campaign = query.data?.campaign;
  if (!campaign)
    return (
      <Page title={name}>
        <Loaded query={query}>{() => null}</Loaded>
      </Page>
    );
  const goesOn = campaign.status !== 'completed' && campaign.status !== 'cancelled';
  const { work = [], stages = [] } = workQuery.data ?? {};
  const landed = campaign.plan?.objectives.filter(({ state }) => state === 'landed' || state === 'gaps');
  const aside = (
    <>
      <Section title="Budget">
        <div className="panel padded">
          {goesOn && <AddBudget campaign={campaign} />}
          <Count label="Cycles" used={campaign.cycles_completed} cap={campaign.max_cycles} />
          <Count label="Stalled in a row" used={campaign.stalled_cycles} cap={campaign.max_stalled_cycles} />
          <SpendMeters spend={campaign.spend} usd={campaign.max_usd} tokens={campaign.max_tokens} />
          <BurnChart campaign={campaign} work={work} />
          {goesOn && campaign.max_usd !== undefined && <DollarLimitWarnings campaign={name} />}
        </div>
      </Section>
      {stages.length > 0 && (
        <Section title="By stage" note="times are added up">
          <div className="panel padded">
            <Stages stages={stages} />
          </div>
        </Section>
      )}
      <Section title="Done when">
        <Rows>
          {campaign.done_evidence.map((each, place) => (
            <Evidence
              key={place}
              of={each}
              red={campaign.failing_gates.includes(failingGateName(each, campaign))}
            />
          ))}
        </Rows>
      </Section>
      {goesOn && (
        <Section title="End it">
          <Endings name={name} />
        </Section>
      )}
    </>
  );
  const actions = goesOn && (
    <>
      <Link className="button" href={`/campaigns/${encodeURIComponent(name)}/edit`}>
        Edit
      </Link>
      {campaign.done_evidence.some(({ kind }) => kind === 'gate') && <TryGatesButton campaign={campaign} />}
      {campaign.status !== 'paused' && <PauseButton name={name} />}
    </>
  );
  const lead = [
    <Badge key="state" of={campaign.status} />,
    campaign.projects.join(', '),
    `${campaign.cycles_landed} landed`,
    campaign.authorized_by && `owner: ${campaign.authorized_by}`,
  ];
  return (
    <Page title={name} lead={<Meta parts={lead} />} actions={actions}>
      <Columns aside={aside}>
        {waitsForOwner(campaign) && (
          <Section title={campaign.status === 'paused' ? 'Paused' : 'Needs you'}>
            <div className="card">
              <NextStep campaign={campaign} />
            </div>
          </Section>
        )}
        <UnsentAnswer campaign={campaign} />
        {campaign.plan && (
          <Section title="Plan" note={`${landed?.length} of ${campaign.plan.objectives.length} landed`}>
            <PlanBoard plan={campaign.plan} work={work} />
          </Section>
        )}
        {campaign.warnings.length > 0 && (
          <Section title="Warnings">
            <div className="card">
              <Bullets of={campaign.warnings} />
            </div>
          </Section>
        )}
        <GateTrial campaign={campaign} />
        <Section title="Mission">
          <Mission campaign={campaign} />
        </Section>
        <Section title="Timeline" note="newest first">
          <Loaded query={workQuery}>{({ work }) => <Timeline campaign={campaign} work={work} />}</Loaded>
        </Section>
      </Columns>
    </Page>
  );
}
