import { canonicalJson } from '#domain/json';
import { ATTESTATION_SCHEMA, type Attestation, carriesAttestation } from '#domain/receipts/attestation';
import { receiptPassed } from '#domain/receipts/receipt';
import { landingMessage } from '#domain/tasks/commit-message';
import { parseTaskRequest } from '#domain/tasks/request';
import type { Verdict } from '#domain/tasks/verdict';
import type { TaskWork } from '#domain/tasks/work';
import { oneLine } from '#domain/text';
import { diffHash } from '#host/flows/attest-branch';
import { gatesAt } from '#host/gates/gate-config';
import { commitTree } from '#host/git/commits';
import { GitError } from '#host/git/git';
import { signedCommit } from '#host/git/signed-commit';
import type { BlockScope } from '../engine/block';
import type { Run } from '../engine/run';
import { beforePush } from './before-push';
import { commitDraft } from './commit-draft';
import { runMessageHooks } from './commit-hooks';
import type { Candidate } from './rebase-work';
import { branchToPush, mirrorOf, repositoryOf } from './run-workspace';

/**
 * The commit is made from the receipt's tree, so nothing but a checked tree can land. It is ready to be pushed:
 * where the project pushes, the pre-push hook has passed it and the remote has its LFS files.
 */
export async function attestedCommit(
  scope: BlockScope,
  verdict: Verdict,
  work: TaskWork,
  { parent, receipt }: Candidate,
): Promise<string> {
  if (!receiptPassed(receipt)) throw new Error(`${receipt.id} does not record passing checks`);
  const { run } = scope;
  const [{ git }, mirror] = [repositoryOf(run), await mirrorOf(run)];
  const { source, trunk } = run.latest('gate_resolution_completed');
  const name = `commit-${receipt.id.slice(-12)}`;
  const { scoped_task: scoped } = parseTaskRequest(run.root.payload);
  const { flow } = run.latest('execution_completed');
  if (flow && (await diffHash(mirror.git, parent, receipt.tree)) !== flow.diff_sha256)
    throw new GitError(
      'a hook, a fix command or a newer trunk has changed what the flow appraised; run the flow again',
    );
  const attestation: Attestation = {
    ...flow,
    schema: ATTESTATION_SCHEMA,
    item: run.item.id,
    parent,
    verdict: verdict.verdict,
    gates: { source, commit: await checksCommit(run, parent) },
    receipt,
    scoped_task: scoped && { run: scoped.run, revision: scoped.revision, task: scoped.task },
  };
  const draft = await commitDraft(run, work);
  const message = await acceptedMessage(
    scope,
    name,
    landingMessage({ ...draft, outcome: { verdict, attestation } }),
    attestation,
  );
  const { signing } = draft.policy;
  const unsigned = await commitTree(mirror.git, receipt.tree, [parent], message, git);
  // This brings the owner's repository the tree, and none of the commits that led to it.
  await mirror.send(unsigned, git);
  const commit = signing
    ? await signedCommit(scope, `${name}-sign`, git, { tree: receipt.tree, parent, message, ...signing })
    : unsigned;
  if (trunk.push) await beforePush(scope, name, commit, branchToPush(run));
  return commit;
}

/** The commit in the landing's history that defines the checks which ran. Trunk may have dropped the one that was pinned. */
async function checksCommit(run: Run, parent: string): Promise<string> {
  const { trunk, trunk_commit, source, gates } = run.latest('gate_resolution_completed');
  const { git } = await mirrorOf(run);
  if (parent === trunk_commit || (await git.isAncestor(trunk_commit, parent))) return trunk_commit;
  const now = await gatesAt(git, parent);
  if (now.source === source && (source === 'registry' || canonicalJson(now.gates) === canonicalJson(gates)))
    return parent;
  throw new GitError(
    `${trunk.branch} was rewritten, and now has other checks than those that ran; resume the work`,
  );
}

/** The hooks passed a draft before the checks. They have the last word on the whole message too. */
async function acceptedMessage(
  scope: BlockScope,
  name: string,
  draft: string,
  attestation: Attestation,
): Promise<string> {
  const { message, refusal } = await runMessageHooks(scope, name, draft);
  if (refusal)
    throw new GitError(
      `the ${refusal.name} refused the final message (${oneLine(refusal.output.slice(-400))}); let it accept Foundry's attestation and trailers`,
    );
  if (message !== draft && !carriesAttestation(message, attestation))
    throw new GitError(
      "a commit hook altered the attestation; let it leave the end of Foundry's message as it is",
    );
  return message;
}
