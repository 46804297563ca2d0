import { Link } from 'wouter';
import { judgeTrial, trialObjective, trialRequest } from '#domain/campaigns/gate-trial';
import type { GateResult } from '#domain/gates/gate';
import { compareText } from '#domain/text';
import type { CampaignDetail, WorkItem } from '#proto/foundry';
import { call, ORIGIN, useCall } from '../api/calls';
import { ActionButton } from '../parts/controls';
import { Meta, Section } from '../parts/layout';
import { Badge, Output, When } from '../parts/text';
import { Reason } from '../work-items/item-link';

export function TryGatesButton({ campaign: { name, project } }: { campaign: CampaignDetail }) {
  const payload_json = JSON.stringify({ operator_origin: ORIGIN, ...trialRequest(name) });
  const act = () =>
    call('emit', { event_type: 'validation_requested', project, payload_json }).then(
      () => `Trying the gates of ${name}. No agent runs.`,
    );
  return <ActionButton act={act}>Try the gates</ActionButton>;
}

const BADGES = { green: 'passed', red: 'queued', 'looks wrong': 'failed' };

function Results({ item }: { item: WorkItem }) {
  const events = useCall('trace', { event_id: item.root_event_id }).data?.events;
  const ending = events?.findLast(({ event_type }) => event_type === 'validation_completed');
  const { results = [] }: { results?: GateResult[] } = JSON.parse(ending?.payload_json ?? '{}');
  return judgeTrial(results, { hasBegun: true }).gates.map(({ name, command, state, doubt, output }) => (
    <details key={name} open={doubt !== undefined}>
      <summary>
        <Badge of={BADGES[state]} as={state} /> {name}: <code>{command}</code>
      </summary>
      {doubt && <p>Why it looks wrong: {doubt}.</p>}
      <Output text={output || 'It printed nothing.'} />
    </details>
  ));
}

/** The last day's latest try of a campaign's gates, whoever asked for it. */
export function GateTrial({ campaign: { name, project } }: { campaign: CampaignDetail }) {
  const [item] =
    useCall('listWorkItems', { project, text: 'done gates', since: '24h' })
      .data?.items.filter(({ kind, objective }) => kind === 'workflow' && objective === trialObjective(name))
      .sort((a, b) => compareText(b.submitted_at, a.submitted_at)) ?? [];
  if (!item) return null;
  return (
    <Section title="Gates tried" note={<Link href={`/items/${item.id}`}>Its page</Link>}>
      <div className="card">
        <Meta parts={[<When key="when" at={item.settled_at ?? item.submitted_at} />]} />
        <p role="status">
          {item.state === 'running' ? 'Running setup and the gates on fresh copies…' : <Reason item={item} />}
        </p>
        {item.settled_at && <Results key={item.id} item={item} />}
      </div>
    </Section>
  );
}
