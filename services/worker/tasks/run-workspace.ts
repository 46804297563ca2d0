import { existsSync } from 'node:fs';
import { hasCode, messageOf } from '#domain/errors';
import { payloadsOf } from '#domain/events/catalogue';
import { commandEnvironment, type Environment, NO_PROMPTS } from '#domain/processes/environment';
import type { Trunk } from '#domain/registry/project';
import { snapshotMessage } from '#domain/tasks/commit-message';
import type { CommitPolicy } from '#domain/tasks/commit-policy';
import { type TaskWork, workspaceNames } from '#domain/tasks/work';
import { Repository } from '#host/git/repository';
import type { Mirror } from '#host/workspaces/mirror';
import { openMirror, openWorkspace, workspaceFolder } from '#host/workspaces/open';
import type { SetupOutcome, Snapshot, Workspace } from '#host/workspaces/workspace';
import type { BlockScope } from '../engine/block';
import type { Run } from '../engine/run';

/** Trunk as the run pinned it. If the owner has moved their checkout since, the registry says where to. */
export function trunkOfRun(run: Run): Trunk {
  const { trunk } = run.latest('gate_resolution_completed');
  if (existsSync(trunk.path)) return trunk;
  const project = run.context.registry.list().find(({ name }) => name === run.root.project);
  return { ...trunk, path: project?.path ?? trunk.path };
}

export const repositoryOf = (run: Run) =>
  new Repository(trunkOfRun(run).path, run.context.home.locks, run.fence);

export const namesOf = ({ root }: Run) => workspaceNames(root.project, root.id, root.source);

/** Where only the remote's trunk counts, work goes to the task's own branch, or to the one that it follows up. */
export const hasOwnBranch = (run: Run) =>
  trunkOfRun(run).remote_only === true && run.item.follows_up === undefined;
export const branchToPush = (run: Run) => (hasOwnBranch(run) ? namesOf(run) : trunkOfRun(run)).branch;

export function taskWorkspace(run: Run): Workspace {
  const { home } = run.context;
  const { name, branch } = namesOf(run);
  const folder = run.find('worktree_prepared')?.worktree ?? workspaceFolder(home, name);
  return openWorkspace(home, {
    project: run.root.project,
    trunk: trunkOfRun(run),
    folder,
    branch,
    startedOn: run.latest('gate_resolution_completed').trunk_commit,
    fence: run.fence,
  });
}

/** A task that began in a linked worktree, under an earlier release, made its commits in the owner's repository. */
export function beganLinked(run: Run): boolean {
  const prepared = run.find('worktree_prepared');
  return prepared !== undefined && prepared.base_commit === undefined;
}

/** The project's mirror, with every commit that the run has recorded. */
export async function mirrorOf(run: Run): Promise<Mirror> {
  const mirror = openMirror(run.context.home, run.root.project, run.fence);
  if (!beganLinked(run)) return mirror;
  const { events } = run.journal.history;
  const commits = [
    run.latest('gate_resolution_completed').trunk_commit,
    ...[
      ...payloadsOf(events, 'execution_completed'),
      ...payloadsOf(events, 'gate_verification_completed'),
    ].flatMap(({ work }) => work?.commit ?? []),
  ];
  await mirror.catchUp(trunkOfRun(run).path, commits);
  return mirror;
}

/** For setup and hooks. A check's depends on the variables that it lists. */
export function repositoryEnvironment({ run, env }: BlockScope): Environment {
  const { ci } = run.latest('gate_resolution_completed');
  return { ...commandEnvironment(env, ci === false ? ['CI'] : []), ...NO_PROMPTS };
}

export function reusesSetup(run: Run): boolean {
  const { setup, setup_inputs } = run.latest('gate_resolution_completed');
  return setup_inputs !== undefined && setup.length > 0;
}

export function setUp(
  scope: BlockScope,
  name: string,
  workspace: Workspace,
  commit: string,
): Promise<SetupOutcome> {
  const { setup, setup_inputs, copy = [], timeout_secs } = scope.run.latest('gate_resolution_completed');
  return workspace.setUp(scope, name, {
    commit,
    commands: setup,
    inputs: setup_inputs,
    copy,
    env: repositoryEnvironment(scope),
    deadlineMs: timeout_secs * 1000,
  });
}

/** Readies the task's workspace after it was moved to `commit`: submodules and LFS files, and then the setup. */
export async function makeBuildable(scope: BlockScope, name: string, commit: string): Promise<SetupOutcome> {
  const workspace = taskWorkspace(scope.run);
  const deadlineMs = scope.run.latest('gate_resolution_completed').timeout_secs * 1000;
  const failure = await scope.step(`${name}-fill`, async () => {
    try {
      return void (await workspace.populate(scope, `${name}-fill`, deadlineMs));
    } catch (error) {
      if (!hasCode(error, 'FAILED_PRECONDITION')) throw error;
      return { detail: messageOf(error), output: '' };
    }
  });
  return failure ? { failure } : setUp(scope, name, workspace, commit);
}

/** A run that an earlier release began has none. */
export const commitPolicyOf = (run: Run): CommitPolicy => run.find('task_run_started')?.commit_policy ?? {};

/** A snapshot as events record it. */
export const asWork = ({ head: _head, made: _made, ...work }: Snapshot): TaskWork => work;

export async function snapshotWork(run: Run, options?: { amending: string }): Promise<TaskWork> {
  return asWork(await taskWorkspace(run).snapshot(snapshotMessage(run.item.objective), options));
}
