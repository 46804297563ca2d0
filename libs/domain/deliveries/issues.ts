import { conform, NONBLANK, openRecord, record } from '../documents/schema';
import { oneLine } from '../text';

/** An issue as it read when it was labelled, or when its owner queued it. */
export interface Issue {
  number: number;
  url: string;
  title: string;
  body: string;
}

export const ISSUE_SCHEMA = record({
  number: { type: 'integer', minimum: 1 },
  url: { type: 'string' },
  title: { type: 'string' },
  body: { type: 'string' },
});

/** It goes into a commit, where a title such as "fixes #7" would close that issue, and a name would be notified. */
export function issueObjective({ number, title }: Issue): string {
  const inert = oneLine(title, 200)
    .replace(/(#|\bGH-)(?=\d)/gi, 'no. ')
    .replace(/https?:\/\/(www\.)?/gi, '')
    .replace(/(?<!\w)@(?=\w)/g, '');
  return `${inert} (#${number})`;
}

const INTAKE_SCHEMA = openRecord(
  { label: NONBLANK },
  { agent_provider: { type: 'string' }, review_provider: { type: 'string' } },
);

export interface IntakeRequest {
  label: string;
  agent_provider?: string;
  review_provider?: string;
}

export const parseIntakeRequest = (payload: unknown) =>
  conform<IntakeRequest>('the intake', INTAKE_SCHEMA, payload);
