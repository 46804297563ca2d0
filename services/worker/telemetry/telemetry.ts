import { messageOf } from '#domain/errors';
import type { RunHistory } from '#domain/runs/run-history';
import type { WorkItem } from '#domain/work-items/work-item';
import type { Context } from '#operations/context';

export interface Telemetry {
  /** Never throws or waits: a collector's trouble is not the run's. */
  report(item: WorkItem, history: RunHistory): void;
  flush(): Promise<void>;
}

/** OpenTelemetry is loaded only where its standard variables ask for it. */
export async function openTelemetry(context: Context): Promise<Telemetry | undefined> {
  const setting = (name: string) => context.env[`OTEL_${name}`]?.trim().toLowerCase() ?? '';
  const exporters = setting('TRACES_EXPORTER');
  const asked = exporters
    ? exporters.split(/\s*,\s*/).includes('otlp')
    : setting('EXPORTER_OTLP_ENDPOINT') || setting('EXPORTER_OTLP_TRACES_ENDPOINT');
  if (!asked || setting('SDK_DISABLED') === 'true') return undefined;
  try {
    const protocol =
      setting('EXPORTER_OTLP_TRACES_PROTOCOL') || setting('EXPORTER_OTLP_PROTOCOL') || 'http/protobuf';
    return (await import('./otlp')).exportOverOtlp(context, protocol);
  } catch (error) {
    context.logger.warn({}, `no traces are exported: ${messageOf(error)}`);
    return undefined;
  }
}
