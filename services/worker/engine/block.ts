import { join } from 'node:path';
import { messageOf } from '#domain/errors';
import type { EventType, KnownEvent, WorkflowEnding } from '#domain/events/catalogue';
import { type EventDraft, type FoundryEvent, stampEvent } from '#domain/events/event';
import { formatTraceParent } from '#domain/events/trace-parent';
import { slug } from '#domain/ids';
import type { Environment } from '#domain/processes/environment';
import type { TaskRequest } from '#domain/tasks/request';
import { Stopped, type Supervision } from '#host/processes/supervision';
import type { Run } from './run';

export interface BlockResult {
  success: boolean;
  summary: string;
  events: (KnownEvent & EventDraft)[];
  raw_output?: string;
  exit_code?: number;
  audit_artifacts?: string[];
}

interface BlockBase {
  name: string;
  consumes: readonly EventType[];
  /** Asked again on every takeover, so it may depend only on the trigger and on what came before it. */
  accepts?(trigger: KnownEvent, run: Run): boolean;
  retry?: { max_retries: number; backoff_ms: number };
  execute(scope: BlockScope): Promise<BlockResult>;
  /** How the chain goes on when `execute` throws. */
  afterError(scope: BlockScope, error: unknown): KnownEvent[] | Promise<KnownEvent[]>;
}

/** An observer runs under any throttle. In a dry run a mutator only emits what success would have. */
export type Block = BlockBase &
  ({ kind: 'observer' } | { kind: 'mutator'; simulate(scope: BlockScope): KnownEvent[] });

/** How a workflow other than a task ends after an error, or a stop. */
export function failedEnding({ run }: BlockScope, error: unknown): WorkflowEnding {
  if (!(error instanceof Stopped)) return { success: false, summary: messageOf(error) };
  return { success: false, stopped: true, summary: run.stopRequest?.reason ?? 'stopped' };
}

/** One try of one block. Its steps and sessions have the same names for every worker that runs it. */
export class BlockScope implements Supervision {
  readonly env: Environment;
  readonly stopFile: string;
  readonly traceParent: string | undefined;

  constructor(
    readonly run: Run,
    private readonly triggerEvent: FoundryEvent,
    private readonly key: string,
    private readonly spanId: string,
  ) {
    this.env = run.context.env;
    this.stopFile = run.folder.stop;
    this.traceParent = triggerEvent.trace_id && formatTraceParent(triggerEvent.trace_id, spanId);
  }

  get trigger(): KnownEvent {
    return this.triggerEvent as KnownEvent;
  }

  sessionName(name: string): string {
    return slug(`${this.key}-${name}`);
  }

  sessionFolder(name: string): string {
    return join(this.run.folder.sessions, this.sessionName(name));
  }

  checkpoint(): void {
    this.run.checkpoint();
  }

  redact(text: string): string {
    return this.run.context.redact(text);
  }

  /** The result of a step, if it has one yet. */
  recorded<T>(name: string): T | undefined {
    return this.run.journal.history.steps.get(`${this.key}/${name}`) as T | undefined;
  }

  /** A step's `announce` events are logged with it, exactly once. */
  async step<T>(
    name: string,
    action: () => T | Promise<T>,
    announce?: (value: T) => KnownEvent[],
  ): Promise<T> {
    const { journal } = this.run;
    const key = `${this.key}/${name}`;
    // The journal has it from an earlier call of this same code, so it has the same type.
    if (journal.history.steps.has(key)) return journal.history.steps.get(key) as T;
    this.checkpoint();
    const value = await action();
    await this.run.record({ type: 'step', key, value }, this.stamp(announce?.(value) ?? []));
    return value;
  }

  stamp(events: readonly KnownEvent[]): FoundryEvent[] {
    const { campaign, campaign_cycle } =
      this.run.item.kind === 'campaign_cycle' ? (this.run.root.payload as TaskRequest) : {};
    const inCycle = (event: KnownEvent) =>
      campaign ? { ...event, payload: { campaign, campaign_cycle, ...event.payload } } : event;
    return events.map((event) => stampEvent(inCycle(event), this.triggerEvent, Date.now(), this.spanId));
  }
}
