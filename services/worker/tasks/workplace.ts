import { join } from 'node:path';
import { changedGateDefinitions } from '#domain/gates/footprint';
import { changedHookDefinitions } from '#domain/gates/hook-footprint';
import { snapshotMessage } from '#domain/tasks/commit-message';
import type { CommitPolicy } from '#domain/tasks/commit-policy';
import { parseTaskRequest } from '#domain/tasks/request';
import { type TaskWork, worktreeNames } from '#domain/tasks/work';
import { asSetupFailure, runSetup, type SetupFailure } from '#host/gates/setup';
import { compareTrees } from '#host/gates/tree-comparison';
import { Repository } from '#host/git/repository';
import { snapshot } from '#host/git/snapshot';
import { trunkRef } from '#host/git/trunk';
import { Worktree } from '#host/git/worktree';
import { pinnedHookBodies } from '#host/hooks/commit-policy';
import { WorktreePool } from '#host/worktrees/pool';
import { populate } from '#host/worktrees/populate';
import type { BlockScope } from '../engine/block';
import type { Run } from '../engine/run';

export function repositoryOf(run: Run): Repository {
  return new Repository(
    run.latest('gate_resolution_completed').trunk.path,
    run.context.home.locks,
    run.fence,
  );
}

export function worktreePlace({ context, root }: Run): { path: string; branch: string } {
  const { folder, branch } = worktreeNames(root.project, root.id, root.source);
  return { path: join(context.home.worktrees, folder), branch };
}

export function taskWorktree(run: Run): Worktree {
  const { path, branch } = worktreePlace(run);
  return new Worktree(path, branch, run.fence);
}

export function poolOf(run: Run): WorktreePool {
  const { trunk, cache = [] } = run.latest('gate_resolution_completed');
  return new WorktreePool(run.context.home.worktreePools, trunk.path, cache);
}

export function setUp(
  scope: BlockScope,
  name: string,
  worktree: Worktree,
  commit: string,
): Promise<SetupFailure | undefined> {
  const { setup, copy = [], trunk, timeout_secs } = scope.run.latest('gate_resolution_completed');
  const deadlineMs = timeout_secs * 1000;
  return runSetup(scope, { name, worktree, commit, commands: setup, source: trunk.path, copy, deadlineMs });
}

/** Readies the task's worktree after it was moved to `commit`: submodules and LFS files, and then the setup. */
export async function makeBuildable(
  scope: BlockScope,
  name: string,
  worktree: Worktree,
  commit: string,
): Promise<SetupFailure | undefined> {
  const { trunk, timeout_secs } = scope.run.latest('gate_resolution_completed');
  const request = { name: `${name}-fill`, worktree, source: trunk.path, deadlineMs: timeout_secs * 1000 };
  const failure = await scope.step(request.name, () =>
    populate(scope, request).then(() => undefined, asSetupFailure),
  );
  return failure ?? setUp(scope, name, worktree, commit);
}

/** A run that an earlier release began has none. */
export const commitPolicyOf = (run: Run): CommitPolicy => run.find('task_run_started')?.commit_policy ?? {};

export function snapshotWork(run: Run): Promise<TaskWork> {
  const { trunk, trunk_commit } = run.latest('gate_resolution_completed');
  const message = snapshotMessage(run.item.objective);
  return snapshot(taskWorktree(run), { trunkCommit: trunk_commit, trunkRefs: [trunkRef(trunk)], message });
}

/** What the work changes of the checks, of an approved scope, of the commit hooks, or of an agent program that the repository holds and that will review it. */
export async function changedDefinitions(run: Run, work: TaskWork): Promise<string[]> {
  const { gates } = run.latest('gate_resolution_completed');
  const { git } = repositoryOf(run);
  const agent = { command: run.latest('agent_resolved').command, cwd: '.' };
  const { before, after, changedPaths } = compareTrees(git, work.base, work.commit);
  const changed = await changedGateDefinitions([...gates, agent], before, after, changedPaths);
  const approved = parseTaskRequest(run.root.payload).scoped_task?.approved_files;
  if (approved) changed.push(...(await changedPaths()).filter((path) => approved.includes(path)));
  const { hooks } = commitPolicyOf(run);
  if (!hooks) return changed;
  const bodies = pinnedHookBodies(taskWorktree(run));
  const ofHooks = await changedHookDefinitions(hooks, bodies, await changedPaths(), before, after);
  return [...new Set([...changed, ...ofHooks])];
}
