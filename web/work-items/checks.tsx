import { listSome, shortCommit } from '#domain/text';
import { formatDuration } from '#domain/time';
import type { CheckResult, CheckRound } from '#proto/extensions';
import { Meta, Section } from '../parts/layout';
import { Empty } from '../parts/states';
import { Badge, Output, When } from '../parts/text';
import type { Lineage } from './lineage';

const PURPOSES: Record<string, string> = {
  work: 'Checks',
  merge_queue: 'Checks in the merge queue',
  validation: 'Checks on trunk',
  done_gates: 'Done gates',
};

export function describeRound({ purpose, passed, results }: CheckRound): string {
  const names = results.filter((result) => passed === result.passed).map(({ name }) => name);
  return `${PURPOSES[purpose]} ${passed ? 'passed' : 'failed'}: ${listSome(names)}`;
}

export function Result({
  of: { name, command, passed, flaky, required, duration_ms, output },
}: {
  of: CheckResult;
}) {
  const head = (
    <>
      <Badge of={passed ? 'passed' : 'failed'} /> {flaky && <Badge of="flaky" />} <strong>{name}</strong>{' '}
      <span className="muted">
        <code>{command}</code>
        {duration_ms !== undefined && ` · ${formatDuration(duration_ms)}`}
        {!required && ' · optional'}
      </span>
    </>
  );
  if (!output) return <p>{head}</p>;
  return (
    <details open={!passed}>
      <summary>{head}</summary>
      <Output text={output} />
    </details>
  );
}

/** Every round of every attempt, the last first. */
export function Checks({ lineage: { attempts, latest } }: { lineage: Lineage }) {
  const rounds = attempts
    .flatMap(({ rounds, label }) => rounds.map((round) => ({ round, label })))
    .map((each, place) => ({ ...each, number: place + 1 }));
  if (rounds.length === 0) return <Empty>No check has run{latest.item.settled_at ? '' : ' yet'}.</Empty>;
  return (
    <div className="stack">
      {rounds.toReversed().map(({ round, label, number }) => (
        <Section key={number} title={`Round ${number}`} note={attempts.length > 1 ? label : undefined}>
          <div className="card">
            <h3>
              {describeRound(round)} {round.landed && <Badge of="landed" as="this tree landed" />}
            </h3>
            <Meta
              parts={[
                <When key="when" at={round.at} />,
                round.tree && (
                  <span key="tree">
                    tree <code>{shortCommit(round.tree)}</code>
                  </span>
                ),
                round.receipt && (
                  <span key="receipt">
                    receipt <code>{round.receipt}</code>
                  </span>
                ),
              ]}
            />
            {round.results.map((result) => (
              <Result key={result.name} of={result} />
            ))}
          </div>
        </Section>
      ))}
    </div>
  );
}
