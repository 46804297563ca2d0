import { totalSpend } from '#domain/agents/cost';
import { deliveryReason } from '#domain/deliveries/delivery';
import { pullRequestBody } from '#domain/deliveries/pull-request-text';
import type { Delivery } from '#domain/deliveries/record';
import { messageOf } from '#domain/errors';
import { payloadsOf } from '#domain/events/catalogue';
import { parseAttestation } from '#domain/receipts/attestation';
import { parseTaskRequest } from '#domain/tasks/request';
import type { Handover } from '#domain/tasks/result';
import type { Verdict } from '#domain/tasks/verdict';
import { loadPullRequests } from '#host/github/github';
import type { BlockScope } from '../engine/block';
import { branchToPush, repositoryOf } from '../tasks/run-workspace';

/** Opens the pull request for a pushed commit, where one is wanted. If GitHub fails, the scheduler tries again. */
export async function handOver(scope: BlockScope, verdict: Verdict, commit: string): Promise<Handover> {
  const { run } = scope;
  const { pull_request: wanted } = run.latest('gate_resolution_completed');
  const branch = branchToPush(run);
  const described = (delivery: Delivery, trouble?: string) => ({
    delivery,
    reason: deliveryReason(delivery, trouble),
  });
  if (!wanted || wanted.number !== undefined) return described({ branch, commit, pull_request: wanted });
  const { git } = repositoryOf(run);
  const { github_issue: issue } = parseTaskRequest(run.root.payload);
  const receipt = parseAttestation(await git.run(['cat-file', 'commit', commit]))?.receipt;
  if (!receipt) throw new Error(`${commit} has no receipt`);
  const draft = {
    title: await git.run(['log', '-1', '--no-show-signature', '--format=%s', commit]),
    body: run.context.redact(
      pullRequestBody({
        item: run.item.id,
        objective: run.item.objective,
        verdict,
        receipt,
        commit,
        spend: totalSpend(payloadsOf(run.journal.history.events, 'agent_session_ended')),
        issue: issue?.number,
      }),
    ),
  };
  const { openPullRequest } = await loadPullRequests();
  scope.checkpoint();
  return openPullRequest({ ...wanted, draft }, branch, scope.env).then(
    (pull_request) => described({ branch, commit, pull_request }),
    (error: unknown) =>
      described({ branch, commit, pull_request: { ...wanted, draft } }, scope.redact(messageOf(error))),
  );
}
