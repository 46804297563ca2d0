import { type Attestation, formatAttestation } from '../receipts/attestation';
import { oneLine, truncate } from '../text';
import type { Verdict } from './verdict';

const SUBJECT_LENGTH = 72;

export const subjectOf = (objective: string) =>
  oneLine(objective.trim().split('\n')[0] ?? '', SUBJECT_LENGTH);

interface LandedCommit {
  objective: string;
  verdict: Verdict;
  /** The subjects of commits that the agent made itself, which this one takes in. */
  agentCommits: readonly string[];
  attestation: Attestation;
}

export function landingMessage({ objective, verdict, agentCommits, attestation }: LandedCommit): string {
  const subject = subjectOf(objective);
  const bullets = (heading: string, lines: readonly string[]) =>
    lines.length > 0 && `${heading}\n${lines.map((line) => `- ${oneLine(line)}`).join('\n')}`;
  return [
    subject,
    objective.trim() !== subject && asBody(objective),
    bullets('Takes in these commits:', agentCommits),
    verdict.verdict === 'remainder' && bullets('Still to do:', verdict.gaps),
    formatAttestation(attestation),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** git refuses a NUL in a message, and stops looking for trailers at a line of three dashes. */
const asBody = (text: string) => truncate(text.trim(), 4000).replaceAll('\0', '').replace(/^---/gm, ' ---');

export const SNAPSHOT_PREFIX = 'Foundry snapshot: ';
export const snapshotMessage = (objective: string) => SNAPSHOT_PREFIX + subjectOf(objective);
