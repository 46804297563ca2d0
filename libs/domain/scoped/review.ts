import { conform, oneOf, record, text } from '../documents/schema';
import { invalid } from '../errors';
import { listSome, oneLine } from '../text';
import { type Artifact, type Binding, changedParts } from './artifacts';
import type { FileRef } from './paths';
import { checkEachOnce, checkKnown } from './plan';
import type { DesignReport } from './preparation/design';
import { list } from './preparation/schema';
import {
  ASSESSMENTS,
  parseVisual,
  VISUAL_SCHEMA,
  type VisualReport,
  visualBlockers,
} from './preparation/visual';
import type { Loaded } from './run';

/** A reviewer's judgment, as its host reports it. */
export interface ReviewReport {
  summary: string;
  criteria: { id: string; assessment: (typeof ASSESSMENTS)[number]; observation: string }[];
  findings: { criterion: string; message: string; blocking: boolean }[];
  visual?: VisualReport;
}

const PARTS = {
  summary: text(),
  criteria: list(
    record({
      id: text(),
      assessment: oneOf(ASSESSMENTS),
      observation: text('The behaviour and the evidence that you inspected.'),
    }),
    1,
    undefined,
    'Every criterion of the contract, exactly once.',
  ),
  findings: list(record({ criterion: text(), message: text(), blocking: { type: 'boolean' } }), 0),
};
const PLAIN_SCHEMA = record(PARTS);

export const reviewSchema = (withVisual: boolean) =>
  withVisual ? record({ ...PARTS, visual: VISUAL_SCHEMA }) : PLAIN_SCHEMA;

/** `design` is given for work with an interface, whose review must compare every approved view. */
export function parseReview(
  value: unknown,
  ids: readonly string[],
  design?: { report: DesignReport; sha256: string },
): ReviewReport {
  const { summary, criteria, findings, visual } = conform<ReviewReport>('the review', PLAIN_SCHEMA, value);
  checkEachOnce('the review', criteria, ids);
  checkKnown(
    'a finding',
    findings.map(({ criterion }) => criterion),
    ids,
  );
  if (design && !visual)
    throw invalid('the review has no "visual"; compare each view of the approved Design');
  if (!design && visual)
    throw invalid('the review has "visual", but this work has no interface Design; leave it out');
  return { summary, criteria, findings, visual: design && parseVisual(visual, design.report, design.sha256) };
}

export interface ReviewState {
  status: 'not_required' | 'missing' | 'invalid' | 'stale' | 'blocked' | 'current';
  record: FileRef | null;
  problems: string[];
}

export function assessReview(
  record: FileRef | undefined,
  loaded: Loaded<Artifact<ReviewReport>>,
  now: Binding,
): ReviewState {
  if (!record) return { status: 'missing', record: null, problems: [] };
  if (loaded.status !== 'ok') return { status: 'invalid', record, problems: [loaded.problem] };
  const changed = changedParts(loaded.value.binding, now);
  if (changed.length > 0)
    return { status: 'stale', record, problems: [`${listSome(changed)} changed since it was made`] };
  const { criteria, findings, visual } = loaded.value.report;
  const problems = [
    ...criteria
      .filter(({ assessment }) => assessment !== 'met')
      .map(({ id, assessment, observation }) => `${id} (${assessment}): ${oneLine(observation, 300)}`),
    ...findings
      .filter(({ blocking }) => blocking)
      .map(({ criterion, message }) => `${criterion} (blocking): ${oneLine(message, 300)}`),
    ...(visual ? visualBlockers(visual) : []),
  ];
  return { status: problems.length > 0 ? 'blocked' : 'current', record, problems };
}

export function reviewBlockers({ status, problems }: ReviewState): string[] {
  if (status === 'current' || status === 'not_required') return [];
  const fix = `${status === 'blocked' ? 'mend that, verify, and then ' : ''}begin with \`foundry work assignment reviewer\``;
  return [`the review is ${status}${problems.length > 0 ? ` (${problems.join('; ')})` : ''}; ${fix}`];
}
