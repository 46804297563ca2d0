import { join } from 'node:path';
import type { EventType, KnownEvent, Payloads } from '#domain/events/catalogue';
import type { EventDraft, FoundryEvent } from '#domain/events/event';
import { formatTraceParent } from '#domain/events/trace-parent';
import { slug } from '#domain/ids';
import type { Environment } from '#domain/processes/environment';
import type { StepEntry, StepRecord, StepReport } from '#domain/runs/journal';
import type { Redact } from '#domain/secrets';
import type { Supervision } from '#host/processes/supervision';

export type StepEvent = KnownEvent & EventDraft;

export interface StepResult<T> extends Partial<StepReport> {
  /** What the workflow gets, now and whenever it comes this way again. It must survive JSON. */
  value: T;
  /** What clients see. They are logged with the step's end, exactly once. */
  events?: StepEvent[];
}

/** For a step whose value is also what it tells clients. */
export const announce = <T extends EventType>(event_type: T, payload: Payloads[T]) => ({
  value: payload,
  events: [{ event_type, payload } as StepEvent],
});

/** What a step needs of its run. */
export interface StepOwner {
  readonly context: { env: Environment; redact: Redact };
  readonly root: FoundryEvent;
  readonly folder: { sessions: string; stop: string };
  checkpoint(): void;
  record(step: StepRecord, entry: StepEntry, events: readonly StepEvent[]): Promise<void>;
}

/** A step that is under way. Its parts and processes have the same names for every worker that runs it. */
export class Step implements Supervision {
  readonly env: Environment;
  readonly redact: Redact;
  readonly stopFile: string;
  readonly traceParent: string | undefined;

  constructor(
    private readonly run: StepOwner,
    readonly history: StepRecord,
  ) {
    const { trace_id } = run.root;
    this.env = run.context.env;
    this.redact = run.context.redact;
    this.stopFile = run.folder.stop;
    this.traceParent = trace_id && formatTraceParent(trace_id, history.span_id);
  }

  sessionFolder(name: string): string {
    return join(this.run.folder.sessions, slug(`${this.history.label}-${name}`));
  }

  checkpoint(): void {
    this.run.checkpoint();
  }

  /** The value of a part, if it has one yet. */
  recorded<T>(name: string): T | undefined {
    return this.history.parts.get(name) as T | undefined;
  }

  /** Does a part of the step, unless the journal has its value under this name. Its `events` are logged with it. */
  async once<T>(name: string, action: () => T | Promise<T>, events?: (value: T) => KnownEvent[]): Promise<T> {
    // The value is from an earlier call of this same code, so it has the same type.
    if (this.history.parts.has(name)) return this.history.parts.get(name) as T;
    this.checkpoint();
    const value = await action();
    await this.run.record(
      this.history,
      { type: 'part', key: this.history.key, name, value },
      events?.(value) ?? [],
    );
    return value;
  }
}
