import { precondition } from '#domain/errors';
import { hashOf } from '#domain/scoped/artifacts';
import { planOf, refuseIf } from '#domain/scoped/assignments';
import { briefFor, keepsItsItem, type QueuedTask, scopeFilesOf } from '#domain/scoped/dispatch';
import type { PlanTask } from '#domain/scoped/plan';
import type { Dispatch } from '#domain/scoped/run';
import { buildBlockers } from '#domain/scoped/scope';
import { runBranch } from '#domain/scoped/scoped-task';
import type { TaskRequest } from '#domain/tasks/request';
import { listSome, plural } from '#domain/text';
import { timestamp } from '#domain/time';
import { gatesAt } from '#host/gates/gate-config';
import { Git } from '#host/git/git';
import { commitOfCheckout } from '#host/scoped/run-branch';
import { withGuard } from '#stores/scoped/workspace';
import { refuseIfClaimed } from '#stores/sessions/claim';
import { guarded, OWNER, outcomeOf, type ScopedWork, workableScope } from './change';
import type { Workspace } from './observe';

/** The daemon's queue, for the workspace's project. */
export interface TaskQueue {
  /** The same key gives the same item. */
  submit(request: TaskRequest, key: string): Promise<string>;
  find(item: string): Promise<QueuedTask | undefined>;
  /** Ends an item that waits or is open, and holds no work. */
  withdraw(item: string): Promise<void>;
}

/** Queues the approved plan's pending tasks, each after the one before. Running it again queues only what is missing. */
export async function dispatchWork(workspace: Workspace, queue: TaskQueue) {
  const { work, dispatch, uncommitted } = await guarded(workspace, OWNER, async (observation) => {
    refuseIfClaimed(workspace.root);
    const work = workableScope(observation, OWNER);
    return { work, ...(await beginDispatch(work)) };
  });
  const { runs, assessment } = work;
  const notes =
    uncommitted.length > 0
      ? [`That branch begins with your uncommitted ${listSome(uncommitted, 20)}. It is never pushed.`]
      : [];
  const items = { ...dispatch.items };
  let previous: string | undefined;
  let queued = 0;
  const pending = assessment.tasks.filter(({ status }) => status === 'pending');
  const isPending = (id: string) => pending.some((task) => task.id === id);
  for (const task of pending) {
    const earlier = items[task.id];
    const found = earlier === undefined ? undefined : await queue.find(earlier);
    if (earlier === undefined || !found || !keepsItsItem(found, queued > 0)) {
      const request = requestFor(work, task, dispatch.branch, [
        previous,
        ...(task.depends_on ?? []).filter(isPending).map((id) => items[id]),
      ]);
      if (earlier !== undefined && found && found.state !== 'cancelled') await queue.withdraw(earlier);
      items[task.id] = await queue.submit(
        request,
        hashOf([dispatch.branch, dispatch.dispatched_at, task.id, earlier]),
      );
      queued++;
    } else if (found.hasWork && found.state !== 'landed') {
      notes.push(
        `${task.id} has stopped with its work kept; carry it on with \`foundry queue resume ${earlier}\`, or close it and dispatch again.`,
      );
    }
    previous = items[task.id];
  }
  await withGuard(workspace.root, () => {
    const now = runs.active();
    if (now?.dispatch?.branch === dispatch.branch)
      runs.save({ ...now, dispatch: { ...now.dispatch, items } });
  });
  const message =
    queued > 0
      ? `Queued ${plural(queued, 'task')}, to be built on ${dispatch.branch}.`
      : `The queue already has every task of ${dispatch.branch}.`;
  return { branch: dispatch.branch, items, ...(await outcomeOf(workspace, [message, ...notes].join('\n'))) };
}

function requestFor(
  { runs, run, scope, facts }: ScopedWork,
  task: PlanTask,
  branch: string,
  after: (string | undefined)[],
): TaskRequest {
  return {
    workflow: 'task',
    prompt: `${task.title}\n\n${task.instructions}`,
    depends_on: after.filter((item) => item !== undefined),
    scoped_task: {
      root: runs.root,
      run: run.id,
      revision: scope.revision,
      task: task.id,
      branch,
      brief: briefFor(task, scope, facts.spec.value ?? '', facts.artifacts),
      approved_files: scopeFilesOf(run),
    },
  };
}

/** The branch is saved before any task names it. */
async function beginDispatch({
  runs,
  run,
  scope,
  assessment,
}: ScopedWork): Promise<{ dispatch: Dispatch; uncommitted: string[] }> {
  refuseIf(buildBlockers(assessment));
  planOf(scope);
  if (assessment.tasks.every(({ status }) => status === 'done'))
    throw precondition('every task is done, so there is nothing to dispatch');
  const git = new Git(runs.root);
  if (
    run.dispatch?.scope_revision === scope.revision &&
    (await git.commitOf(`refs/heads/${run.dispatch.branch}`))
  )
    return { dispatch: run.dispatch, uncommitted: [] };
  const { commit: base, uncommitted } = await commitOfCheckout(
    runs.root,
    `Begin ${run.slug}\n\nThe files that were not yet committed when its tasks were queued.`,
  );
  if (hashOf((await gatesAt(git, base)).gates) !== hashOf(scope.gates))
    throw precondition(
      'git ignores the file that defines the checks, so workers would not run the approved ones; stop ignoring .foundry/project.json',
    );
  let number = Number(run.dispatch?.branch.split('-').at(-1) ?? 0) + 1;
  while (await git.commitOf(`refs/heads/${runBranch(run.id, number)}`)) number++;
  const branch = runBranch(run.id, number);
  await git.run(['update-ref', '-m', 'foundry: dispatch', `refs/heads/${branch}`, base, '']);
  const dispatch = {
    scope_revision: scope.revision,
    branch,
    base,
    items: {},
    dispatched_at: timestamp(Date.now()),
  };
  runs.save({ ...run, dispatch });
  return { dispatch, uncommitted };
}
