import { snapshotMessage } from '#domain/tasks/commit-message';
import { runnerError } from '#domain/tasks/judgement';
import { parseTaskRequest } from '#domain/tasks/request';
import type { TaskWorktree } from '#domain/tasks/work';
import { plural, shortCommit } from '#domain/text';
import { checkFreeDisk } from '#host/disk';
import { replay } from '#host/git/replay';
import { pinCommitPolicy } from '#host/hooks/commit-policy';
import type { Block } from '../engine/block';
import type { Run } from '../engine/run';
import { endedByError, reviewed } from './endings';
import { makeBuildable, poolOf, repositoryOf, taskWorktree, worktreePlace } from './workplace';

export const prepareWorktree: Block = {
  name: 'Prepare Worktree',
  kind: 'mutator',
  consumes: ['agent_resolved'],
  simulate: () => [{ event_type: 'worktree_prepared', payload: {} }],

  async execute({ run, env }) {
    const { trunk, trunk_commit } = run.latest('gate_resolution_completed');
    const { path, branch } = worktreePlace(run);
    checkFreeDisk(path, env);
    // The item names its worktree before anything is written there.
    await run.updateItem((ledger, item) =>
      ledger.apply({ item: { ...item, disposition: { worktree: path, task_branch: branch } }, events: [] }),
    );
    await repositoryOf(run).addWorktree(path, trunk_commit);
    await poolOf(run).fill(taskWorktree(run).withoutDownloads(), trunk_commit);
    const payload: TaskWorktree = {
      worktree: path,
      task_branch: branch,
      trunk_commit,
      ...(await carryOver(run, trunk_commit)),
    };
    return {
      success: true,
      summary: `${branch} from ${trunk.branch} at ${shortCommit(trunk_commit)}`,
      events: [{ event_type: 'worktree_prepared', payload }],
    };
  },

  afterError: endedByError,
};

/** Puts the work of `base_ref` on top of trunk. The ref itself is left as it is. */
async function carryOver(
  run: Run,
  trunkCommit: string,
): Promise<Pick<TaskWorktree, 'start_commit' | 'conflict'>> {
  const { base_ref: ref, flow_run } = parseTaskRequest(run.root.payload);
  if (!ref) return { start_commit: trunkCommit };
  const repository = repositoryOf(run);
  const commit = await repository.resolveWork(ref);
  if (await repository.git.isAncestor(commit, trunkCommit)) return { start_commit: trunkCommit };
  // A flow is attested from its commits, so they stay as they are. Its landing catches up with trunk.
  if (flow_run) {
    await taskWorktree(run).withoutDownloads().checkOut(commit);
    return { start_commit: commit };
  }
  const replayed = await replay(
    taskWorktree(run),
    commit,
    trunkCommit,
    snapshotMessage(run.item.objective),
    'merge',
  );
  if ('commit' in replayed) return { start_commit: replayed.commit };
  return { start_commit: trunkCommit, conflict: { ref, commit, files: replayed.conflicts } };
}

export const setUpWorktree: Block = {
  name: 'Run Setup',
  kind: 'mutator',
  consumes: ['worktree_prepared'],
  simulate: () => [{ event_type: 'task_run_started', payload: {} }],

  async execute(scope) {
    const { run } = scope;
    const { setup, trunk, trunk_commit } = run.latest('gate_resolution_completed');
    const prepared = run.latest('worktree_prepared');
    const failure = await makeBuildable(
      scope,
      'setup',
      taskWorktree(run),
      prepared.start_commit ?? trunk_commit,
    );
    if (failure) {
      const events = [reviewed(run, runnerError('setup_failed', failure.detail))];
      return { success: false, summary: failure.detail, raw_output: failure.output, events };
    }
    const summary = setup.length === 0 ? 'nothing to set up' : `ran ${plural(setup.length, 'command')}`;
    const payload = {
      ...prepared,
      commit_policy: await pinCommitPolicy(taskWorktree(run), trunk.path, trunk_commit),
    };
    return { success: true, summary, events: [{ event_type: 'task_run_started', payload }] };
  },

  afterError: endedByError,
};
