import { Link } from 'wouter';
import { progressOf, wavesOf } from '#domain/campaigns/standing';
import { oneLine } from '#domain/text';
import { formatDuration } from '#domain/time';
import type { CampaignStage, CampaignWork } from '#proto/extensions';
import type { Plan, PlannedObjective } from '#proto/foundry';
import { Meta } from '../parts/layout';
import { Badge, costOf, Prose } from '../parts/text';

const TONES: Record<string, string> = {
  landed_with_gaps: 'remainder',
  question: 'needs_decision',
  error: 'failed',
  not_landed: 'failed',
};

function Objective({ of, work }: { of: PlannedObjective; work?: CampaignWork }) {
  const { id, project, after, objective, summary, state } = of;
  const progress = progressOf(of, work?.item);
  return (
    <li className={`objective ${state}`}>
      <div className="objective-head">
        <strong>{work?.item ? <Link href={`/items/${work.item.id}`}>{id}</Link> : id}</strong>
        <Badge of={TONES[progress] ?? progress} as={progress} />
      </div>
      <p>{oneLine(objective, 140)}</p>
      {state !== 'landed' && summary && <p className="muted">{oneLine(summary, 200)}</p>}
      <Meta
        parts={[
          project,
          after.length > 0 && `after ${after.join(', ')}`,
          work?.duration_ms && formatDuration(work.duration_ms),
          costOf(work?.spend),
        ]}
      />
    </li>
  );
}

/** A column for each wave: its objectives wait only for those to their left. */
export const PlanBoard = ({ plan, work }: { plan: Plan; work: CampaignWork[] }) => (
  <ol className="waves">
    {wavesOf(plan.objectives).map((wave, place) => (
      <li key={place}>
        <h3 className="muted">{place === 0 ? 'First' : 'Then'}</h3>
        <ul>
          {wave.map((each) => (
            <Objective
              key={each.id}
              of={each}
              work={work.find(({ cycle }) => cycle !== undefined && cycle === each.cycle)}
            />
          ))}
        </ul>
      </li>
    ))}
  </ol>
);

/** With every objective whole, since that is what its owner approves. */
export const Proposal = ({ plan }: { plan: Plan }) => (
  <>
    <Prose text={plan.reason} />
    <ol className="proposal">
      {wavesOf(plan.objectives)
        .flat()
        .map(({ id, project, after, objective }) => (
          <li key={id}>
            <Meta
              parts={[
                <strong key="id">{id}</strong>,
                project,
                after.length > 0 && `after ${after.join(', ')}`,
              ]}
            />
            <Prose text={objective} />
          </li>
        ))}
    </ol>
  </>
);

export const Stages = ({ stages }: { stages: CampaignStage[] }) => (
  <table className="stages">
    <thead>
      <tr>
        <th>Stage</th>
        <th>Time</th>
        <th>Cost</th>
      </tr>
    </thead>
    <tbody>
      {stages.map(({ stage, duration_ms, spend }) => (
        <tr key={stage}>
          <th scope="row">{stage}</th>
          <td>{formatDuration(duration_ms)}</td>
          <td>{costOf(spend)}</td>
        </tr>
      ))}
    </tbody>
  </table>
);
