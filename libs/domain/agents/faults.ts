import { oneLine } from '../text';
import { parseTimestamp, timestamp } from '../time';

export const FAULT_KINDS = ['transient', 'quota', 'auth'] as const;

/** Trouble at the model's service, which says nothing about the task. */
export interface ProviderFault {
  kind: (typeof FAULT_KINDS)[number];
  message: string;
  retry_at?: string;
  /** This machine's sleep is the likely cause, so it counts against neither the item nor the provider. */
  after_sleep?: boolean;
}

/** A failure as an agent itself reported it. */
export interface ReportedError {
  message: string;
  kind?: ProviderFault['kind'];
  status?: number;
  /** Seconds to wait, or a time. */
  retryAfter?: string;
}

const AUTH =
  /invalid.{0,12}api.?key|unauthori[sz]ed|authentication|not logged in|log ?in again|\/login|token (has )?(expired|revoked)|api key is missing|missing environment variable|ProviderAuthError/i;
const QUOTA =
  /quota|credit balance|usage.limit|hit your .{0,20}limit|billing|insufficient (funds|credits|balance)/i;
const TRANSIENT =
  /overloaded|capacity|high demand|rate.?limit|too many requests|timed out|connection (error|failed|refused|reset)|stream disconnected|error sending request|(unable to|cannot) connect|ECONN/i;

/** Quota and authentication win over a 429, since waiting half a minute cures neither. */
export function classifyFault(error: ReportedError, now: number): ProviderFault | undefined {
  const kind = error.kind ?? kindOf(error);
  return kind && { kind, message: oneLine(error.message, 300), retry_at: retryAt(error.retryAfter, now) };
}

function kindOf({ message, status }: ReportedError): ProviderFault['kind'] | undefined {
  if (status === 401) return 'auth';
  if (status === 402 || QUOTA.test(message)) return 'quota';
  if (status === 403 || AUTH.test(message)) return 'auth';
  if (status === undefined) return TRANSIENT.test(message) ? 'transient' : undefined;
  return status === 408 || status === 429 || status >= 500 ? 'transient' : undefined;
}

function retryAt(retryAfter: string | undefined, now: number): string | undefined {
  if (retryAfter === undefined) return undefined;
  const at = /^\d{1,8}(\.\d+)?$/.test(retryAfter)
    ? now + Number(retryAfter) * 1000
    : (parseTimestamp(retryAfter) ?? Date.parse(retryAfter));
  return Number.isNaN(at) ? undefined : timestamp(at);
}
