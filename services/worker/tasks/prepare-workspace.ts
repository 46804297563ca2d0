import { snapshotMessage } from '#domain/tasks/commit-message';
import { JOURNAL_LOST, runnerError } from '#domain/tasks/judgement';
import { parseTaskRequest } from '#domain/tasks/request';
import type { TaskWorkspace } from '#domain/tasks/work';
import { plural, shortCommit } from '#domain/text';
import { checkFreeDisk } from '#host/disk';
import { readCommitPolicy } from '#host/hooks/commit-policy';
import type { Branch, SetupOutcome } from '#host/workspaces/workspace';
import { showProject } from '#operations/registry/projects';
import { type EarlierWork, findEarlierWork } from '#operations/work-items/preserved-work';
import { namesIn } from '#stores/files/atomic';
import type { Block } from '../engine/block';
import type { Run } from '../engine/run';
import { endedByError, reviewed } from './endings';
import { makeBuildable, namesOf, repositoryOf, reusesSetup, taskWorkspace } from './run-workspace';

/** The block's name is in traces that clients read, so it stays. */
export const prepareWorkspace: Block = {
  name: 'Prepare Worktree',
  kind: 'mutator',
  consumes: ['agent_resolved'],
  simulate: () => [{ event_type: 'worktree_prepared', payload: {} }],

  async execute({ run, env }) {
    const { trunk, trunk_commit } = run.latest('gate_resolution_completed');
    const { folder } = taskWorkspace(run);
    const { branch } = namesOf(run);
    if (hasLostItsJournal(run)) {
      const detail = `${run.folder.journal} was emptied or lost, so the run cannot be carried on`;
      return { success: false, summary: detail, events: [reviewed(run, runnerError(JOURNAL_LOST, detail))] };
    }
    checkFreeDisk(folder, env);
    // An earlier release that was cut off here had made the branch in the owner's repository.
    if (run.item.disposition?.worktree) await repositoryOf(run).deleteBranch(branch);
    // The item names its workspace before anything is written there.
    await run.updateItem((ledger, item) =>
      ledger.apply({ item: { ...item, disposition: { worktree: folder, task_branch: branch } }, events: [] }),
    );
    const [earlier, owners] = await Promise.all([earlierWork(run), ownersTrunk(run)]);
    const payload: TaskWorkspace = {
      worktree: folder,
      task_branch: branch,
      trunk_commit,
      local_commit: owners?.commit,
      ...(await checkOut(run, earlier, owners)),
    };
    return {
      success: true,
      summary: `${branch} from ${trunk.branch} at ${shortCommit(trunk_commit)}`,
      events: [{ event_type: 'worktree_prepared', payload }],
    };
  },

  afterError: endedByError,
};

/** No process runs before a workspace is prepared, and a journal's first worker finds none named by the item. */
const hasLostItsJournal = ({ item, journal, folder }: Run) =>
  namesIn(folder.sessions).length > 0 ||
  (item.disposition?.worktree !== undefined && journal.history.epoch <= 1);

/** The project's own trunk in the owner's checkout. The run may start from another branch, or from the remote's. */
async function ownersTrunk(run: Run): Promise<Branch | undefined> {
  const { branch: name } = showProject(run.context, run.root.project);
  const commit = await repositoryOf(run).git.commitOf(`refs/heads/${name}`);
  return commit === undefined ? undefined : { name, commit };
}

async function earlierWork(run: Run): Promise<EarlierWork | undefined> {
  const { base_ref: ref } = parseTaskRequest(run.root.payload);
  const { trunk_commit } = run.latest('gate_resolution_completed');
  return ref ? findEarlierWork(run.context, run.item, ref, trunk_commit) : undefined;
}

/** Puts any earlier work on top of trunk. Its own ref is left as it is. */
async function checkOut(
  run: Run,
  earlier: EarlierWork | undefined,
  owners: Branch | undefined,
): Promise<Pick<TaskWorkspace, 'start_commit' | 'base_commit' | 'conflict'>> {
  const { trunk, trunk_commit, cache } = run.latest('gate_resolution_completed');
  const workspace = taskWorkspace(run);
  // A flow is attested from its commits, so they stay as they are. Its landing catches up with trunk.
  const asItIs = parseTaskRequest(run.root.payload).flow_run ? earlier : undefined;
  const { base = trunk_commit, commit = trunk_commit } = asItIs ?? {};
  await workspace.prepare({
    base,
    commit,
    branches: [
      { name: trunk.branch, commit: trunk_commit },
      ...[owners, earlier?.branch].flatMap((each) => each ?? []),
    ],
    caches: cache,
    reusesSetup: reusesSetup(run),
  });
  const start = { base_commit: base, start_commit: commit };
  if (!earlier || asItIs) return start;
  const replayed = await workspace.replay(earlier, trunk_commit, snapshotMessage(run.item.objective));
  if ('commit' in replayed) return { ...start, start_commit: replayed.commit };
  return {
    ...start,
    conflict: { ref: earlier.ref, commit: earlier.commit, base: earlier.base, files: replayed.conflicts },
  };
}

export const setUpWorkspace: Block = {
  name: 'Run Setup',
  kind: 'mutator',
  consumes: ['worktree_prepared'],
  simulate: () => [{ event_type: 'task_run_started', payload: {} }],

  async execute(scope) {
    const { run } = scope;
    const { setup, trunk_commit } = run.latest('gate_resolution_completed');
    const prepared = run.latest('worktree_prepared');
    const outcome = await makeBuildable(scope, 'setup', prepared.start_commit ?? trunk_commit);
    const { failure } = outcome;
    if (failure) {
      const events = [reviewed(run, runnerError('setup_failed', failure.detail))];
      return { success: false, summary: failure.detail, raw_output: failure.output, events };
    }
    const [hooks, policy] = await Promise.all([
      taskWorkspace(run).pinHooks(),
      readCommitPolicy(repositoryOf(run).git, trunk_commit),
    ]);
    const payload = { ...prepared, commit_policy: { hooks, ...policy } };
    const summary = describeSetup(setup.length, outcome);
    return { success: true, summary, events: [{ event_type: 'task_run_started', payload }] };
  },

  afterError: endedByError,
};

function describeSetup(commands: number, { reused, warning }: SetupOutcome): string {
  const ran = commands === 0 ? 'nothing to set up' : `ran ${plural(commands, 'command')}`;
  return [reused ? 'reused the last setup, whose inputs are unchanged' : ran, warning]
    .filter(Boolean)
    .join('; ');
}
