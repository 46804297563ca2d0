import { invalid } from '../../errors';
import { isObject, isOneOf, numberAt, textAt, valueAt } from '../../json';
import { offerOf } from '../../providers/offer';
import type { ProviderRequest } from '../../providers/request';
import { emptyReport, entry, type TranscriptEntry, type TranscriptReader } from '../adapter';
import { tokens } from '../cost';
import { FAULT_KINDS } from '../faults';
import type { Provider } from '../provider';

const PROTOCOL = 'marketcraft-jsonl-v1';
const MOST_LINE_BYTES = 256 * 1024;
export const MOST_OUTPUT_BYTES = 2 * 1024 * 1024;

export interface Envelope {
  task_id: string;
  attempt: number;
  session_id?: string;
}

/** The one line that an adapter reads. */
export function protocolInput(provider: Provider, request: ProviderRequest, envelope: Envelope): string {
  const session_id = (offerOf(provider).capabilities.includes('resume') && envelope.session_id) || null;
  const operation = session_id ? 'resume' : 'start';
  const line = `${JSON.stringify({ ...request, protocol: PROTOCOL, ...envelope, operation, session_id })}\n`;
  const bytes = Buffer.byteLength(line);
  if (bytes > MOST_LINE_BYTES)
    throw invalid(`the request to "${provider.name}" is ${bytes} bytes; shorten it to 256 KiB or less`);
  return line;
}

export class JsonlReader implements TranscriptReader {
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
    if (type !== 'result' && type !== 'error')
      return entry('message', textAt(event, 'message') ?? textAt(event, 'text'));
    if (report.finished) return this.breach('gave more than one result');
    report.finished = true;
    this.readUsage(valueAt(event, 'usage'));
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
    const [input_tokens, output_tokens, api_dollars] = ['input_tokens', 'output_tokens', 'api_dollars'].map(
      (key) => numberAt(usage, key),
    );
    if ((input_tokens ?? output_tokens) !== undefined)
      this.report.usage = { [this.model]: tokens({ input_tokens, output_tokens }) };
    this.report.costUsd = api_dollars ?? numberAt(usage, 'cost_usd');
    this.report.billed = { mode: textAt(usage, 'billing_mode'), api_dollars };
  }

  private breach(what: string): TranscriptEntry[] {
    this.report.breach ??= what;
    return entry('error', `the adapter ${what}`);
  }
}
