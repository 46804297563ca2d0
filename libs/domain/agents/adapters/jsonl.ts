import { isObject, isOneOf, numberAt, textAt, valueAt } from '../../json';
import { offerOf, usualBillingOf } from '../../providers/offer';
import { MOST_LINE_BYTES, protocolInput } from '../../providers/protocol';
import { DEFAULT_BUDGET, type ProviderRequest } from '../../providers/request';
import { AGENT_CAPABILITIES } from '../../providers/terms';
import {
  type Adapter,
  emptyReport,
  entry,
  type Invocation,
  type TranscriptEntry,
  type TranscriptReader,
} from '../adapter';
import { tokens } from '../cost';
import { FAULT_KINDS } from '../faults';

/** A program that speaks the JSONL protocol. */
export const jsonl: Adapter = {
  invoke(invocation) {
    const { provider, request, workItem: task_id, attempt, resume } = invocation;
    const envelope = { task_id, attempt: request ? attempt : 1, session_id: resume?.conversation };
    const stdin = protocolInput(provider, request ?? requestOfQueuedWork(invocation), envelope);
    return { args: provider.args, stdin };
  },
  reader: (model) => new JsonlReader(model),
  lingerMs: 10_000,
  mostOutputBytes: 2 * 1024 * 1024,
};

/** Naming an adapter as a project's agent is the owner's consent to its subscription, and never to API billing. */
function requestOfQueuedWork({
  provider,
  prompt,
  model,
  effort,
  access,
  deadlineMs,
}: Invocation): ProviderRequest {
  const { capabilities } = offerOf(provider);
  return {
    adapter: provider.name,
    prompt,
    model: (capabilities.includes('model_selection') && model) || undefined,
    reasoning: (capabilities.includes('reasoning_selection') && effort) || undefined,
    permissions: { sandbox: access === 'full' ? 'workspace-write' : 'read-only' },
    required_capabilities: AGENT_CAPABILITIES,
    billing: { mode: usualBillingOf(provider) ?? 'local', confirmed: true, allow_api: false },
    budget: { ...DEFAULT_BUDGET, max_elapsed_seconds: Math.ceil(deadlineMs / 1000) },
  };
}

class JsonlReader implements TranscriptReader {
  readonly report = emptyReport();

  constructor(private readonly model: string) {}

  read(event: unknown, line: string): TranscriptEntry[] {
    const { report } = this;
    if (line.trim() === '') return [];
    if (Buffer.byteLength(line) > MOST_LINE_BYTES) return this.breach('printed a line of over 256 KiB');
    const type = textAt(event, 'type');
    if (type === undefined) return this.breach('printed a line that is no JSON object with a "type"');
    report.heardFromModel = true;
    if (type === 'session.started') return this.readSession(textAt(event, 'session_id'));
    if (!report.finished) this.readUsage(valueAt(event, 'usage'));
    if (type !== 'result' && type !== 'error')
      return entry('message', textAt(event, 'message') ?? textAt(event, 'text'));
    if (report.finished) return this.breach('gave more than one result');
    report.finished = true;
    return type === 'result' ? this.readResult(event) : this.readError(event);
  }

  private readSession(id: string | undefined): TranscriptEntry[] {
    if (!id || (this.report.conversation ?? id) !== id) return this.breach('did not keep to one session_id');
    this.report.conversation = id;
    return [];
  }

  private readResult(result: unknown): TranscriptEntry[] {
    const output = valueAt(result, 'output');
    if (textAt(result, 'status') !== 'completed' || output === undefined)
      return this.breach('gave a result without the status "completed" or without an output');
    this.report.answer = typeof output === 'string' ? output : JSON.stringify(output);
    return entry('message', this.report.answer);
  }

  private readError(error: unknown): TranscriptEntry[] {
    const code = textAt(error, 'code');
    const message = [code, textAt(error, 'message')].filter(Boolean).join(': ') || 'no message';
    const kind = code === 'unavailable' ? 'transient' : isOneOf(FAULT_KINDS, code) ? code : undefined;
    this.report.error = { message, kind, retryAfter: textAt(error, 'retry_at') };
    return entry('error', message);
  }

  private readUsage(usage: unknown): void {
    if (!isObject(usage)) return;
    const { billed } = this.report;
    const [input_tokens, output_tokens, api_dollars] = ['input_tokens', 'output_tokens', 'api_dollars'].map(
      (key) => numberAt(usage, key),
    );
    if ((input_tokens ?? output_tokens) !== undefined)
      this.report.usage = { [this.model]: tokens({ input_tokens, output_tokens }) };
    this.report.costUsd = api_dollars ?? numberAt(usage, 'cost_usd') ?? this.report.costUsd;
    this.report.billed = {
      mode: textAt(usage, 'billing_mode') ?? billed?.mode,
      api_dollars: api_dollars ?? billed?.api_dollars,
    };
  }

  private breach(what: string): TranscriptEntry[] {
    this.report.breach ??= what;
    return entry('error', `the adapter ${what}`);
  }
}
