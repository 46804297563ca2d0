import { tryParseJson } from '#domain/json';
import { formatDuration } from '#domain/time';
import type { TraceBlockExecution, TraceEvent, TraceResponse } from '#proto/foundry';
import { colors, indent, mark, plain, plainLine } from '../output/terminal';

interface TraceStyle {
  verbose?: boolean;
  /** By cause instead of by span. */
  flat?: boolean;
  /** Only each block's name and time, for a reader who has just watched them run. */
  brief?: boolean;
}

export function renderTrace(trace: TraceResponse, style: TraceStyle = {}): string {
  const [root] = trace.events;
  const lines = root
    ? style.flat || !root.span_id
      ? eventTree(trace, root, style)
      : spanTree(trace, root, style)
    : [];
  const total = formatDuration(trace.total_duration_ms);
  return [...lines, trace.in_progress ? `Still in progress; ${total} so far` : `Total: ${total}`].join('\n');
}

const nested = (lines: string[]) => lines.map((line) => indent(line, 2));

function spanTree(trace: TraceResponse, opener: TraceEvent, style: TraceStyle): string[] {
  const blocks = trace.block_executions.filter(({ parent_span_id }) => parent_span_id === opener.span_id);
  const children = blocks.flatMap((block) => {
    const emitted = emittedBy(trace, block);
    const opened = emitted.filter(({ span_id }) => span_id !== opener.span_id);
    const own = style.verbose ? emitted.filter((event) => !opened.includes(event)) : [];
    return [
      ...blockLines(block, style),
      ...nested([
        ...own.flatMap((event) => eventLines(event, style)),
        ...opened.flatMap((event) => spanTree(trace, event, style)),
      ]),
    ];
  });
  return [...eventLines(opener, style), ...nested(children)];
}

function eventTree(trace: TraceResponse, event: TraceEvent, style: TraceStyle): string[] {
  const children = trace.block_executions
    .filter(({ trigger_event_id }) => trigger_event_id === event.event_id)
    .flatMap((block) => [
      ...blockLines(block, style),
      ...emittedBy(trace, block).flatMap((next) => eventTree(trace, next, style)),
    ]);
  return [...eventLines(event, style), ...nested(children)];
}

const emittedBy = ({ events }: TraceResponse, block: TraceBlockExecution) =>
  events.filter(({ event_id }) => block.emitted_event_ids.includes(event_id));

function eventLines(
  { event_type, event_id, project, payload_json }: TraceEvent,
  { verbose }: TraceStyle,
): string[] {
  const payload = verbose
    ? [indent(plain(JSON.stringify(tryParseJson(payload_json) ?? {}, null, 2)), 2)]
    : [];
  return [`${plainLine(event_type)} ${colors.dim(plainLine(`${event_id} (${project})`))}`, ...payload];
}

function blockLines(block: TraceBlockExecution, { verbose, brief }: TraceStyle): string[] {
  const time = colors.dim(formatDuration(block.duration_ms).padStart(7));
  const heading = `${mark(block.success)} ${plainLine(block.block_name).padEnd(17)}${time}`;
  const details = [
    block.raw_output.trimEnd(),
    ...block.audit_artifacts.map((path) => `artifact: ${path}`),
  ].filter(Boolean);
  return [
    brief ? heading : `${heading}  ${plainLine(block.summary)}`,
    ...(verbose ? details.map((text) => indent(plain(text), 4)) : []),
  ];
}
