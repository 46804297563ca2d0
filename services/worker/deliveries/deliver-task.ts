import { join } from 'node:path';
import { totalSpend } from '#domain/agents/cost';
import { deliveryReason } from '#domain/deliveries/delivery';
import { pullRequestBody } from '#domain/deliveries/pull-request-text';
import type { Delivery } from '#domain/deliveries/record';
import { messageOf } from '#domain/errors';
import { payloadsOf } from '#domain/events/catalogue';
import { slug } from '#domain/ids';
import { parseTaskRequest } from '#domain/tasks/request';
import type { Handover, Remains } from '#domain/tasks/result';
import type { Verdict } from '#domain/tasks/verdict';
import { loadPullRequests } from '#host/github/github';
import type { BlockScope } from '../engine/block';
import type { Run } from '../engine/run';
import { branchToPush } from '../tasks/land-task';
import { repositoryOf, worktreePlace } from '../tasks/workplace';

/** Keeps a pushed commit here too, on the task's branch and in a bundle, since the remote may drop its branch. */
export async function keepDelivered(run: Run, commit: string): Promise<Remains> {
  const { branch } = worktreePlace(run);
  const repository = repositoryOf(run);
  const base_commit = await repository.git.run(['rev-parse', `${commit}^`]);
  const bundle = join(run.context.home.preserved, slug(run.root.project), `${run.item.id}.bundle`);
  await repository.setBranch(branch, commit);
  await repository.writeBundle(bundle, branch, base_commit);
  return { task_branch: branch, base_commit, bundle };
}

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
  // A first delivery is never rebased, so this is the commit's receipt.
  const { receipt } = run.latest('gate_verification_completed');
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
