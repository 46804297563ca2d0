import { formatDuration } from '#domain/time';
import type { TraceResponse, WorkItem } from '#proto/foundry';
import { useCall } from '../api/calls';
import { Empty, Loaded } from '../parts/states';
import { Sentence } from '../parts/text';

function stepsOf({ block_executions, open_block, in_progress }: TraceResponse) {
  let endMs = 0;
  const steps = block_executions.map(
    ({ block_name: name, started_at, duration_ms: ms, success, summary, span_id }) => {
      // An older trace has no start times, and its steps followed one another.
      const startMs = Date.parse(started_at) || endMs;
      endMs = startMs + ms;
      return {
        key: span_id || `${name}${startMs}`,
        name,
        startMs,
        ms,
        summary,
        state: success ? 'done' : 'failed',
      };
    },
  );
  if (!open_block || !in_progress) return steps;
  const startMs = Date.parse(open_block.started_at);
  return [
    ...steps,
    {
      key: 'open',
      name: open_block.name,
      startMs,
      ms: Math.max(0, Date.now() - startMs),
      summary: '',
      state: 'running',
    },
  ];
}

export const Waterfall = ({ item }: { item: WorkItem }) => (
  <Loaded query={useCall('trace', { event_id: item.root_event_id })}>
    {(trace) => <Steps trace={trace} />}
  </Loaded>
);

function Steps({ trace }: { trace: TraceResponse }) {
  const steps = stepsOf(trace);
  const firstMs = steps[0]?.startMs ?? 0;
  const totalMs = Math.max(1, ...steps.map(({ startMs, ms }) => startMs + ms - firstMs));
  const percent = (ms: number) => `${(ms / totalMs) * 100}%`;
  if (steps.length === 0) return <Empty>No step has begun yet.</Empty>;
  return (
    <ol className="waterfall">
      {steps.map(({ key, name, startMs, ms, summary, state }) => (
        <li key={key} className={state}>
          <span className="step-name">
            {name}
            {state !== 'done' && <span className="muted"> · {state}</span>}
          </span>
          <span className="lane" aria-hidden="true">
            <span style={{ left: `min(${percent(startMs - firstMs)}, 100% - 3px)`, width: percent(ms) }} />
          </span>
          <span className="step-time">{formatDuration(ms)}</span>
          <span className="step-summary">
            <Sentence text={summary} />
          </span>
        </li>
      ))}
    </ol>
  );
}
