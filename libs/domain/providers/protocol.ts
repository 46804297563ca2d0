import type { Provider } from '../agents/provider';
import { invalid } from '../errors';
import { offerOf } from './offer';
import type { ProviderRequest } from './request';

const PROTOCOL = 'marketcraft-jsonl-v1';
export const MOST_LINE_BYTES = 256 * 1024;

interface Envelope {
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
