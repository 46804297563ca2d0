import { ATTESTATION_SCHEMA } from '#domain/receipts/attestation';
import { type Receipt, receiptPassed } from '#domain/receipts/receipt';
import { landingMessage, SNAPSHOT_PREFIX } from '#domain/tasks/commit-message';
import type { Verdict } from '#domain/tasks/verdict';
import type { TaskWork } from '#domain/tasks/work';
import { commitTree } from '#host/git/commits';
import type { BlockScope } from '../engine/block';
import { repositoryOf } from './workplace';

/** A checked tree, and the trunk commit that it builds on. */
export interface Candidate {
  parent: string;
  receipt: Receipt;
}

/** The commit is made from the receipt's tree, so nothing but a checked tree can land. */
export async function attestedCommit(
  { run }: BlockScope,
  verdict: Verdict,
  work: TaskWork,
  { parent, receipt }: Candidate,
): Promise<string> {
  if (!receiptPassed(receipt)) throw new Error(`${receipt.id} does not record passing checks`);
  const { git } = repositoryOf(run);
  const { source, trunk_commit } = run.latest('gate_resolution_completed');
  const subjects = await git.list([
    'log',
    '-z',
    '--reverse',
    '--no-merges',
    '--no-show-signature',
    '--max-count=50',
    '--format=%s',
    `${work.base}..${work.commit}`,
  ]);
  const message = landingMessage({
    objective: run.item.objective,
    verdict,
    agentCommits: subjects.filter((subject) => !subject.startsWith(SNAPSHOT_PREFIX)),
    attestation: {
      schema: ATTESTATION_SCHEMA,
      item: run.item.id,
      parent,
      verdict: verdict.verdict,
      gates: { source, commit: trunk_commit },
      receipt,
    },
  });
  return commitTree(git, receipt.tree, [parent], message);
}
