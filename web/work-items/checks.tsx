import type { Payloads } from '#domain/events/catalogue';
import { formatDuration } from '#domain/time';
import type { TraceResponse } from '#proto/foundry';
import { Bullets, Columns, Facts, Meta, Section } from '../parts/layout';
import { Empty } from '../parts/states';
import { Badge, When } from '../parts/text';

const payloadsIn = <Type extends keyof Payloads>({ events }: TraceResponse, type: Type): Payloads[Type][] =>
  events.filter(({ event_type }) => event_type === type).map(({ payload_json }) => JSON.parse(payload_json));

export function Verdict({ trace }: { trace: TraceResponse }) {
  const review = payloadsIn(trace, 'task_reviewed').at(-1);
  if (!review) return null;
  const words = review.review?.replace(/```json[\s\S]*?```\s*$|^\{.*\}\s*$/m, '').trim();
  return (
    <Section title="Verdict" note={review.review ? 'by the reviewer' : 'by Foundry'}>
      <div className="card">
        <div>
          <Badge of={review.verdict} />
        </div>
        {review.verdict === 'remainder' && <Bullets of={review.gaps} />}
        {review.verdict === 'defect' && <p>{review.diagnosis}</p>}
        {review.verdict === 'blocked_on_decision' && <p>{review.finding}</p>}
        {review.verdict === 'runner_error' && <p>{review.detail}</p>}
        {words && <p className="prose">{words}</p>}
      </div>
    </Section>
  );
}

/** Every round of the checks, the last first, and the last receipt. */
export function Checks({ trace }: { trace: TraceResponse }) {
  const verifications = payloadsIn(trace, 'gate_verification_completed');
  const rounds = [
    ...verifications.map(({ results }) => results),
    ...payloadsIn(trace, 'validation_completed').map(({ results }) => results),
    ...payloadsIn(trace, 'campaign_advance_completed').map(({ gate_results }) => gate_results),
  ]
    .filter((results) => results?.length > 0)
    .map((results, place) => ({ results, number: place + 1 }));
  if (rounds.length === 0) return <Empty>No check has run{trace.in_progress ? ' yet' : ''}.</Empty>;
  const receipt = verifications.at(-1)?.receipt;
  const aside = receipt && (
    <Section title="Receipt" note="of the last round">
      <div className="panel padded">
        <Facts
          of={{
            Id: <code>{receipt.id}</code>,
            Tree: <code>{receipt.tree}</code>,
            Made: <When at={receipt.created_at} />,
            Logs: receipt.checks.map(({ name, exit_code, stdout_sha256 }) => (
              <div key={name}>
                {name}: exit {exit_code}, <code>{stdout_sha256.slice(0, 12)}</code>
              </div>
            )),
          }}
        />
      </div>
    </Section>
  );
  return (
    <Columns aside={aside}>
      {rounds.toReversed().map(({ results, number }) => (
        <Section key={number} title={rounds.length > 1 ? `Round ${number}` : 'Results'}>
          <div className="cards">
            {results.map(({ name, command, passed, required, duration_ms, output }) => (
              <div key={name} className="card">
                <Meta
                  parts={[
                    <Badge key="state" of={passed ? 'passed' : 'failed'} />,
                    <code key="command">{command}</code>,
                    formatDuration(duration_ms),
                    !required && 'optional',
                  ]}
                />
                <h3>{name}</h3>
                {output && <pre>{output}</pre>}
              </div>
            ))}
          </div>
        </Section>
      ))}
    </Columns>
  );
}
