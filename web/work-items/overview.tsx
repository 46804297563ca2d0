import { Link } from 'wouter';
import { Columns, Section } from '../parts/layout';
import { Output, Prose } from '../parts/text';
import { AttemptCard } from './attempt-card';
import { Reason, titleOf } from './item-link';
import type { Lineage } from './lineage';
import { OpenItemForm } from './open-item';
import { Record } from './record';
import { SteerForm } from './steer-form';

export function Overview({ lineage }: { lineage: Lineage }) {
  const { item } = lineage.latest;
  const aside = (
    <Section title="Record">
      <div className="panel padded">
        <Record item={item} />
      </div>
    </Section>
  );
  return (
    <Columns aside={aside}>
      <div className="card">
        <p className="prose">
          <Reason item={item} />
        </p>
        {item.undone && <Prose text={`Undone: ${item.undone.reason}`} />}
        {item.commands.includes('close') && <OpenItemForm item={item} />}
        <SteerForm item={item} />
        {item.commands.includes('undo') && (
          <Link href={`/items/${item.id}/review`}>Review it, or undo it</Link>
        )}
      </div>
      {item.objective.trim() !== titleOf(item) && (
        <Section title="Objective">
          <Prose className="panel padded" text={item.objective} />
        </Section>
      )}
      {item.ci?.log_tail && (
        <Section title="The end of CI's log">
          <Output text={item.ci.log_tail} />
        </Section>
      )}
      {lineage.attempts.toReversed().map((attempt) => (
        <AttemptCard key={attempt.item.id} lineage={lineage} attempt={attempt} />
      ))}
    </Columns>
  );
}
