import {
  type Attributes,
  DiagLogLevel,
  diag,
  type HrTime,
  SpanKind,
  SpanStatusCode,
  TraceFlags,
} from '@opentelemetry/api';
import { OTLPTraceExporter as GrpcExporter } from '@opentelemetry/exporter-trace-otlp-grpc';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from '@opentelemetry/resources';
import { BatchSpanProcessor, type ReadableSpan, type SpanExporter } from '@opentelemetry/sdk-trace';
import { invalid } from '#domain/errors';
import { type RunSpan, spansOf } from '#domain/runs/spans';
import { oneLine } from '#domain/text';
import { foundryVersion } from '#host/programs';
import type { Context } from '#operations/context';

const EXPORTERS = new Map<string, new () => SpanExporter>([
  ['http/protobuf', ProtobufExporter],
  ['http/json', JsonExporter],
  ['grpc', GrpcExporter],
]);

const hrTime = (ms: number): HrTime => [Math.floor(ms / 1000), (ms % 1000) * 1e6];

/** The spans keep the ids of Foundry's own trace, so what an agent exports under TRACEPARENT falls into place. */
export function exportOverOtlp({ logger, redact }: Context, protocol: string) {
  const Exporter = EXPORTERS.get(protocol);
  if (!Exporter)
    throw invalid(`the OTLP protocol "${protocol}" is unknown; use ${[...EXPORTERS.keys()].join(', ')}`);
  const warn = (message: string) => logger.warn({}, `OpenTelemetry: ${oneLine(message, 300)}`);
  diag.setLogger({ error: warn, warn, info: warn, debug: warn, verbose: warn }, DiagLogLevel.WARN);
  const processor = new BatchSpanProcessor({
    exporter: new Exporter(),
    scheduledDelayMillis: 1000,
  });
  const version = foundryVersion();
  const resource = defaultResource()
    .merge(resourceFromAttributes({ 'service.name': 'foundry', 'service.version': version }))
    .merge(detectResources({ detectors: [envDetector] }));

  const readable = (span: RunSpan): ReadableSpan => {
    const contextOf = (spanId: string) => ({ traceId: span.traceId, spanId, traceFlags: TraceFlags.SAMPLED });
    const attributes: Attributes = span.attributes;
    return {
      name: span.name,
      kind: SpanKind.INTERNAL,
      spanContext: () => contextOf(span.spanId),
      parentSpanContext: span.parentSpanId === undefined ? undefined : contextOf(span.parentSpanId),
      startTime: hrTime(span.startMs),
      endTime: hrTime(span.endMs),
      duration: hrTime(span.endMs - span.startMs),
      status:
        span.error === undefined
          ? { code: SpanStatusCode.OK }
          : { code: SpanStatusCode.ERROR, message: redact(span.error) },
      attributes,
      links: [],
      events: [],
      ended: true,
      resource,
      instrumentationScope: { name: 'foundry', version },
      droppedAttributesCount: 0,
      droppedEventsCount: 0,
      droppedLinksCount: 0,
    };
  };
  return {
    report(...run: Parameters<typeof spansOf>) {
      for (const span of spansOf(...run)) processor.onEnd(readable(span));
    },
    flush: () => processor.forceFlush().catch(() => {}),
  };
}
