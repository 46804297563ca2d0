import type { WorkItem } from '../work-items/work-item';
import type { RunHistory } from './run-history';

export interface RunSpan {
  name: string;
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  startMs: number;
  endMs: number;
  error?: string;
  attributes: Record<string, string | number | undefined>;
}

/** A span for a settled item's run, and one for each of its steps. Prompts and output stay out. */
export function spansOf(item: WorkItem, { root, steps }: RunHistory): RunSpan[] {
  const { trace_id: traceId = '', span_id: runSpan = '', parent_span_id } = root;
  // A client may have chosen ids that OpenTelemetry cannot carry.
  const isSpanId = (id = '') => /^[0-9a-f]{16}$/.test(id);
  if (!/^[0-9a-f]{32}$/.test(traceId) || !isSpanId(runSpan)) return [];
  const common = { 'foundry.item': item.id, 'foundry.project': item.project };
  const blocks = steps.flatMap(({ name, span_id: spanId, started_at, end }): RunSpan[] => {
    if (!end) return [];
    const times = { startMs: Date.parse(started_at), endMs: Date.parse(end.at) };
    const error = end.success ? undefined : end.summary;
    return [{ name, traceId, spanId, parentSpanId: runSpan, ...times, error, attributes: common }];
  });
  const endMs = Date.parse(item.settled_at ?? '') || (blocks.at(-1)?.endMs ?? 0);
  const run: RunSpan = {
    name: root.event_type,
    traceId,
    spanId: runSpan,
    parentSpanId: isSpanId(parent_span_id) ? parent_span_id : undefined,
    startMs: blocks[0]?.startMs ?? endMs,
    endMs,
    error: item.state === 'failed' ? item.reason : undefined,
    attributes: {
      ...common,
      'foundry.lane': item.lane,
      'foundry.state': item.state,
      'foundry.verdict': item.disposition?.verdict,
      'foundry.provider': item.provider,
      'foundry.cost_usd': item.spend?.usd,
      'gen_ai.usage.input_tokens': item.spend?.input_tokens,
      'gen_ai.usage.output_tokens': item.spend?.output_tokens,
    },
  };
  return [
    {
      ...run,
      attributes: Object.fromEntries(
        Object.entries(run.attributes).filter(([, value]) => value !== undefined),
      ),
    },
    ...blocks,
  ];
}
