import { join } from 'node:path';
import { messageOf } from '#domain/errors';
import { slug } from '#domain/ids';
import { snapshotMessage } from '#domain/tasks/commit-message';
import { JOURNAL_LOST } from '#domain/tasks/judgement';
import type { Remains } from '#domain/tasks/result';
import type { TaskWork } from '#domain/tasks/work';
import { lowDisk } from '#host/disk';
import { withStrays } from '#host/git/commits';
import { interruptsRun } from '../engine/engine';
import type { Run } from '../engine/run';
import { flowCheckoutOf } from '../flows/flow-site';
import { beganLinked, mirrorOf, namesOf, repositoryOf, snapshotWork, taskWorkspace } from './run-workspace';

/** For an error after which the rest of the work can still be saved. */
const warnOf = (run: Run, consequence: string) => (error: unknown) => {
  if (interruptsRun(error)) throw error;
  run.context.logger.warn({ item: run.item.id }, `${consequence}: ${messageOf(error)}`);
  return undefined;
};

/** Puts the work in a bundle and on the task's branch. `worktree_removed: false` means that its workspace must stay. */
export async function preserve(run: Run): Promise<Remains> {
  if (!run.find('task_run_started') && run.find('task_reviewed')?.failure_kind !== JOURNAL_LOST) return {};
  const workspace = taskWorkspace(run);
  const message = snapshotMessage(run.item.objective);
  try {
    const work = lastSnapshot(run) ?? (await snapshotWork(run));
    const stays = work.unholdable.length > 0 && !work.folder_deleted;
    if (work.unholdable.length > 0)
      await workspace
        .preserveSubmodules(message)
        .catch(warnOf(run, "only its workspace has its submodules' work"));
    const strays = work.strays ?? (await workspace.glimpse(message)).strays;
    const commit = await withStrays((await mirrorOf(run)).git, { ...work, strays }, message);
    const remains: Remains = stays ? { worktree_removed: false } : {};
    if (commit === work.base) return remains;
    // The bundle comes first, since it needs nothing of the owner's.
    const bundle = await writeBundle(run, { commit, base: work.base });
    const task_branch = await putOnBranch(run, commit).catch(warnOf(run, 'only its bundle has its work'));
    return { ...remains, task_branch, base_commit: work.base, bundle };
  } catch (error) {
    warnOf(run, 'its workspace is kept')(error);
    return { worktree_removed: false };
  }
}

/** Keeps a pushed commit here too, on the task's branch and in a bundle, since the remote may drop its branch. */
export async function keepDelivered(run: Run, commit: string): Promise<Remains> {
  const [{ git }, mirror] = [repositoryOf(run), await mirrorOf(run)];
  await mirror.take(git.folder, [commit]);
  const [base = '', tree = ''] = await git.objectsOf([`${commit}^`, `${commit}^{tree}`]);
  const all = await withStrays(
    mirror.git,
    { commit, tree, strays: lastSnapshot(run)?.strays },
    snapshotMessage(run.item.objective),
  );
  const bundle = await writeBundle(run, { commit: all, base });
  return { task_branch: await putOnBranch(run, commit), base_commit: base, bundle };
}

/** The work has landed. Other commits and stashes of the agent's would go with its workspace, so they get a bundle. */
export async function keepStrays(run: Run): Promise<Remains> {
  const work = lastSnapshot(run);
  if (!work?.strays?.length) return {};
  const commit = await withStrays((await mirrorOf(run)).git, work, snapshotMessage(run.item.objective));
  return { bundle: await writeBundle(run, { commit, base: work.base }) };
}

async function writeBundle(run: Run, range: { commit: string; base: string }): Promise<string> {
  const path = join(run.context.home.preserved, slug(run.root.project), `${run.item.id}.bundle`);
  await (await mirrorOf(run)).writeBundle(path, namesOf(run).branch, range);
  return path;
}

async function putOnBranch(run: Run, commit: string): Promise<string> {
  const [{ branch }, repository] = [namesOf(run), repositoryOf(run)];
  await (await mirrorOf(run)).send(commit, repository.git);
  await repository.setBranch(branch, commit);
  return branch;
}

/** The snapshot of the agent's last turn, or nothing if that turn broke off before one was taken. */
function lastSnapshot(run: Run): TaskWork | undefined {
  const turns = ['task_run_started', 'retry_requested', 'execution_completed', 'gate_verification_completed'];
  const last = run.journal.history.events.findLast(({ event_type }) =>
    turns.includes(event_type),
  )?.event_type;
  return last === 'execution_completed' || last === 'gate_verification_completed'
    ? run.latest(last).work
    : undefined;
}

export async function clearAway(run: Run, kept: Remains): Promise<Remains> {
  const workspace = taskWorkspace(run);
  const clear = async () => {
    await flowCheckoutOf(run).remove();
    if (kept.worktree_removed === false) return;
    await workspace.dispose({ leaveNothing: lowDisk(workspace.folder, run.context.env) !== undefined });
    if (beganLinked(run) && kept.task_branch === undefined)
      await repositoryOf(run).deleteBranch(namesOf(run).branch);
  };
  // The task's outcome stands whether or not its folder could be removed.
  await clear().catch(warnOf(run, 'could not clear its workspace away'));
  return { ...kept, worktree: workspace.folder, worktree_removed: !(await workspace.exists()) };
}
