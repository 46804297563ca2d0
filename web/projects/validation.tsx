import { Link } from 'wouter';
import { compareText } from '#domain/text';
import type { WorkItem } from '#proto/foundry';
import { call, ORIGIN, useCall } from '../api/calls';
import { ActionButton } from '../parts/controls';
import { Meta, Section } from '../parts/layout';
import { Badge, When } from '../parts/text';
import { Result } from '../work-items/checks';
import { Reason } from '../work-items/item-link';
import { useLineage } from '../work-items/lineage';

export const startValidation = (project: string) =>
  call('emit', {
    event_type: 'validation_requested',
    project,
    payload_json: JSON.stringify({ operator_origin: ORIGIN }),
  });

export const ValidateButton = ({ name }: { name: string }) => (
  <ActionButton act={() => startValidation(name).then(() => `Validating ${name}.`)}>Validate</ActionButton>
);

/** The last day's validations of one project or of all, the newest first, whoever asked for them. */
export const useValidations = (project = '') =>
  useCall('listWorkItems', { project, text: 'Validate', since: '24h' })
    .data?.items.filter((item) => item.kind === 'workflow' && item.objective === `Validate ${item.project}`)
    .sort((a, b) => compareText(b.submitted_at, a.submitted_at)) ?? [];

export const lastOneFailed = (validations: readonly WorkItem[], name: string) =>
  validations.find(({ project, settled_at }) => project === name && settled_at)?.state === 'failed';

const STEPS: Record<string, string> = {
  'Resolve Gates': 'Reading the checks from trunk',
  'Validate Project': 'Running setup and the checks in a fresh workspace',
};

function Progress({ item }: { item: WorkItem }) {
  const isRunning = item.state === 'running';
  const step = useCall('trace', { event_id: item.root_event_id }, isRunning).data?.open_block?.name;
  const results = useLineage(item.id).data?.latest.rounds.at(-1)?.results;
  return (
    <div className="card">
      <Meta
        parts={[
          <Badge key="state" of={item.state === 'landed' ? 'passed' : item.state} />,
          <When key="when" at={item.settled_at ?? item.started_at ?? item.submitted_at} />,
        ]}
      />
      <p role="status">{isRunning && step ? `${STEPS[step] ?? step}…` : <Reason item={item} />}</p>
      {results?.map((result) => (
        <Result key={result.name} of={result} />
      ))}
    </div>
  );
}

export function Validation({ name }: { name: string }) {
  const [item] = useValidations(name);
  if (!item) return null;
  return (
    <Section title="Validation" note={<Link href={`/items/${item.id}`}>Its page</Link>}>
      <Progress key={item.id} item={item} />
    </Section>
  );
}
