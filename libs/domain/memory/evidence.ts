import { isObject } from '../json';
import { type Receipt, receiptPassed } from '../receipts/receipt';
import type { AgentEvent, RecordKind } from './records';

const MEMORY_KINDS = ['agent_event', 'open_loop', 'decision', 'finding'] as const satisfies RecordKind[];
export const REF_KINDS = [...MEMORY_KINDS, 'receipt', 'work_item', 'commit'] as const;
export const PROOF_FIELDS = ['verification', 'output', 'test_results', 'captured_output', 'ci'];

export type RefKind = (typeof REF_KINDS)[number];
export type MemoryKind = (typeof MEMORY_KINDS)[number];

export interface Ref {
  kind: RefKind;
  id: string;
}

export const isMemoryKind = (kind: RefKind): kind is MemoryKind => MEMORY_KINDS.some((each) => each === kind);

export function parseRef(text: string): Ref | undefined {
  const [, given, id] = /^(\w+):(\S{1,200})$/.exec(text.trim()) ?? [];
  // Search calls an agent's event "event", and its hits are cited as they come.
  const kind = REF_KINDS.find((each) => each === (given === 'event' ? 'agent_event' : given));
  return kind && id ? { kind, id } : undefined;
}

export const formatRef = ({ kind, id }: Ref) => `${kind}:${id}`;

/** The task that some checks were run for. */
export interface CheckedWork {
  id: string;
  objective: string;
  fate: 'landed' | 'undone' | 'not landed';
}

/** What a `receipt`, `work_item` or `commit` ref stands for. These lie outside the journal. */
export interface Attested {
  projectKey: string;
  /** A description for whoever asks to see the evidence. */
  content: string;
  /** Every ref that names this same piece of work. */
  aliases: string[];
  receipt?: Receipt;
  work?: CheckedWork;
  /** Why it proves nothing, if it has no receipt. */
  lack?: string;
}

/** By ref. One that names nothing is absent. */
export type AttestedRefs = ReadonlyMap<string, Attested>;

export function describeReceipt(receipt: Receipt): string {
  const checks = receipt.checks.map(
    ({ name, command, passed, required, exit_code }) =>
      `${name}: ${passed ? 'passed' : `failed with exit code ${exit_code}`}${required ? '' : ' (optional)'}: ${command}`,
  );
  const verdict = receiptPassed(receipt) ? 'passed' : 'failed';
  return [`${receipt.id} ${verdict} on tree ${receipt.tree} at ${receipt.created_at}`, ...checks].join('\n');
}

function holdsAnything(value: unknown): boolean {
  if (Array.isArray(value) || isObject(value)) return Object.values(value).some(holdsAnything);
  return typeof value === 'string' ? /[^\s\p{Cf}]/u.test(value) : value !== null;
}

/** `verification: true` is only a claim, so a field counts when it is text or a structure with content. */
export const bearsProof = ({ details }: AgentEvent) =>
  PROOF_FIELDS.map((field) => details[field]).some(
    (value) => (typeof value === 'string' || typeof value === 'object') && holdsAnything(value),
  );

const saysFailed = (key: string, value: unknown) =>
  key === 'passed'
    ? String(value).trim().toLowerCase() === 'false'
    : ['failed', 'exit_code'].includes(key) && (value === true || (typeof value === 'number' && value !== 0));

/** Whether `passed: false`, a count of failures or a bad exit code stands anywhere in an event's details. */
export function admitsFailure(value: unknown): boolean {
  if (!Array.isArray(value) && !isObject(value)) return false;
  return Object.entries(value).some(
    ([key, inner]) => saysFailed(key.toLowerCase(), inner) || admitsFailure(inner),
  );
}
