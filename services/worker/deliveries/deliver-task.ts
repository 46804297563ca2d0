import { deliveryReason } from '#domain/deliveries/delivery';
import { pullRequestBody } from '#domain/deliveries/pull-request-text';
import type { Delivery } from '#domain/deliveries/record';
import { messageOf } from '#domain/errors';
import { parseAttestation } from '#domain/receipts/attestation';
import type { Handover } from '#domain/tasks/result';
import type { Verdict } from '#domain/tasks/verdict';
import { loadPullRequests } from '#host/github/github';
import type { Task } from '../tasks/task';

/** Opens the pull request for a pushed commit, where one is wanted. If GitHub fails, the scheduler tries again. */
export async function handOver(task: Task, verdict: Verdict, commit: string): Promise<Handover> {
  const { run } = task;
  const { pull_request: wanted } = task.settings;
  const branch = task.branchToPush;
  const described = (delivery: Delivery, trouble?: string) => ({
    delivery,
    reason: deliveryReason(delivery, trouble),
  });
  if (!wanted || wanted.number !== undefined) return described({ branch, commit, pull_request: wanted });
  const { git } = task.repository;
  const { github_issue: issue } = task.request;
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
        spend: run.journal.history.spend,
        issue: issue?.number,
      }),
    ),
  };
  const { openPullRequest } = await loadPullRequests();
  run.checkpoint();
  return openPullRequest({ ...wanted, draft }, branch, run.context.env).then(
    (pull_request) => described({ branch, commit, pull_request }),
    (error: unknown) =>
      described({ branch, commit, pull_request: { ...wanted, draft } }, run.context.redact(messageOf(error))),
  );
}
