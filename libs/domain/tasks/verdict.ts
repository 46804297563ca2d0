import { parse as parseLeniently } from 'jsonc-parser';
import { listAt, textAt, valueAt } from '../json';

export type Verdict =
  | { verdict: 'complete' }
  | { verdict: 'remainder'; gaps: string[] }
  | { verdict: 'defect'; diagnosis: string }
  | { verdict: 'blocked_on_decision'; finding: string; options: string[] }
  | { verdict: 'runner_error'; detail: string };

/** A verdict, with what Foundry adds where it reached the verdict itself. */
export type Judgement = Verdict & {
  failure_kind?: string;
  trunk_arrivals?: string[];
  /** A reviewer found this defect, so another turn may mend it. */
  mendable?: true;
  /** What that reviewer said beside its verdict. */
  remarks?: string;
  /** The tests and settings that the work passes only for having changed, and whether its reviewer found that right. */
  weakened?: { paths: string[]; affirmed: boolean };
};

export const mayLand = ({ verdict }: Verdict) => verdict === 'complete' || verdict === 'remainder';

/** Whether a workspace's files are read after its review. A landing reads them only through hooks. */
export const readsFilesAfter = (verdict: Verdict | undefined, hasHooks: boolean) =>
  !verdict || !mayLand(verdict) || hasHooks;

export function verdictFrom(value: unknown): Verdict | undefined {
  const verdict = textAt(value, 'verdict')?.trim().toLowerCase();
  const text = (key: string) => textAt(value, key)?.trim() || `the reviewer gave no ${key}`;
  switch (verdict) {
    case 'complete':
      return { verdict };
    case 'remainder':
      return { verdict, gaps: textsAt(value, 'gaps') };
    case 'defect':
      return { verdict, diagnosis: text('diagnosis') };
    case 'blocked_on_decision':
      return { verdict, finding: text('finding'), options: textsAt(value, 'options') };
    case 'runner_error':
      return { verdict, detail: text('detail') };
    default:
      return undefined;
  }
}

function textsAt(value: unknown, key: string): string[] {
  const single = valueAt(value, key);
  if (typeof single === 'string') return [single];
  return listAt(value, key).map((entry) => (typeof entry === 'string' ? entry : JSON.stringify(entry)));
}

/** The question in a blocker file, if it holds one. */
export function parseBlocker(text: string): Verdict | undefined {
  const value: unknown = parseLeniently(text.trim(), [], { allowTrailingComma: true });
  const finding = (textAt(value, 'finding') ?? textAt(value, 'question'))?.trim();
  return finding
    ? { verdict: 'blocked_on_decision', finding, options: textsAt(value, 'options') }
    : undefined;
}

/** The verdict alone, without whatever a payload carries beside it. */
export function verdictOf(payload: Verdict): Verdict {
  return verdictFrom(payload) ?? payload;
}

export function explainVerdict(verdict: Verdict): string {
  switch (verdict.verdict) {
    case 'complete':
      return 'complete';
    case 'remainder':
      return `still to do: ${verdict.gaps.join('; ') || 'not stated'}`;
    case 'defect':
      return verdict.diagnosis;
    case 'blocked_on_decision':
      return verdict.finding;
    case 'runner_error':
      return verdict.detail;
  }
}
