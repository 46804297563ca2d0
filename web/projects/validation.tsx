import { Link } from 'wouter';
import { withoutFlags } from '#domain/dashboard/wording';
import type { Payloads } from '#domain/events/catalogue';
import { compareText } from '#domain/text';
import { formatDuration } from '#domain/time';
import type { WorkItem } from '#proto/foundry';
import { call, ORIGIN, useCall } from '../api/calls';
import { ActionButton } from '../parts/controls';
import { Meta, Section } from '../parts/layout';
import { Badge, Output, Sentence, When } from '../parts/text';

export const startValidation = (project: string) =>
  call('emit', {
    event_type: 'validation_requested',
    project,
    payload_json: JSON.stringify({ operator_origin: ORIGIN }),
  });

export const ValidateButton = ({ name }: { name: string }) => (
  <ActionButton act={() => startValidation(name).then(() => `Validating ${name}.`)}>Validate</ActionButton>
);

const STEPS: Record<string, string> = {
  'Resolve Gates': 'Reading the checks from trunk',
  'Validate Project': 'Running setup and the checks in a fresh workspace',
};

function Progress({ item }: { item: WorkItem }) {
  const trace = useCall('trace', { event_id: item.root_event_id }).data;
  const ending = trace?.events.find(({ event_type }) => event_type === 'validation_completed');
  const { results = [] }: Partial<Payloads['validation_completed']> = JSON.parse(
    ending?.payload_json ?? '{}',
  );
  const step = !item.settled_at && trace?.open_block?.name;
  return (
    <div className="card">
      <Meta
        parts={[
          <Badge key="state" of={item.state === 'landed' ? 'passed' : item.state} />,
          <When key="when" at={item.settled_at ?? item.started_at ?? item.submitted_at} />,
        ]}
      />
      <p role="status">{step ? `${STEPS[step] ?? step}…` : <Sentence text={withoutFlags(item.reason)} />}</p>
      {results.map(({ name, passed, duration_ms, output }) => (
        <details key={name} open={!passed}>
          <summary>
            <Badge of={passed ? 'passed' : 'failed'} /> <strong>{name}</strong>{' '}
            <span className="muted">{formatDuration(duration_ms)}</span>
          </summary>
          <Output text={output || 'It printed nothing.'} />
        </details>
      ))}
    </div>
  );
}

/** The project's newest validation of the last day, whoever asked for it. */
export function Validation({ name }: { name: string }) {
  const objective = `Validate ${name}`;
  const item = useCall('listWorkItems', { project: name, text: objective, since: '24h' })
    .data?.items.filter((each) => each.kind === 'workflow' && each.objective === objective)
    .sort((a, b) => compareText(b.submitted_at, a.submitted_at))[0];
  if (!item) return null;
  return (
    <Section title="Validation" note={<Link href={`/items/${item.id}`}>Its page</Link>}>
      <Progress key={item.id} item={item} />
    </Section>
  );
}
