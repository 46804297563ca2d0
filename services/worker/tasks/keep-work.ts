import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '#domain/errors';
import { slug } from '#domain/ids';
import { snapshotMessage } from '#domain/tasks/commit-message';
import type { Remains } from '#domain/tasks/result';
import type { TaskWork } from '#domain/tasks/work';
import { lowDisk } from '#host/disk';
import { withStrayCommits } from '#host/git/snapshot';
import { keepSubmoduleWork } from '#host/git/submodule-work';
import { interruptsRun } from '../engine/engine';
import type { Run } from '../engine/run';
import { poolOf, repositoryOf, snapshotWork, taskWorktree, worktreePlace } from './workplace';

/** Puts the work on the task's branch and in a bundle. `worktree_removed: false` means that it must stay. */
export async function preserve(run: Run): Promise<Remains> {
  if (!run.find('task_run_started')) return {};
  const { branch } = worktreePlace(run);
  const repository = repositoryOf(run);
  const remains: Remains = {};
  try {
    const work = lastSnapshot(run) ?? (await snapshotWork(run));
    if (work.unholdable.length > 0) remains.worktree_removed = false;
    const commit = await withStrayCommits(taskWorktree(run), work, snapshotMessage(run.item.objective));
    if (work.unholdable.length > 0) {
      // The worktree stays and holds this work too, so the rest is saved whatever happens here.
      await keepSubmoduleWork(
        taskWorktree(run),
        work.base,
        branch,
        snapshotMessage(run.item.objective),
      ).catch((error: unknown) => {
        if (interruptsRun(error)) throw error;
        run.context.logger.warn(
          { item: run.item.id },
          `only its worktree has its submodules' work: ${messageOf(error)}`,
        );
      });
    }
    if (commit === work.base) return remains;
    await repository.setBranch(branch, commit);
    remains.task_branch = branch;
    remains.base_commit = work.base;
    const bundle = join(run.context.home.preserved, slug(run.root.project), `${run.item.id}.bundle`);
    await repository.writeBundle(bundle, branch, work.base);
    return { ...remains, bundle };
  } catch (error) {
    if (interruptsRun(error)) throw error;
    run.context.logger.warn({ item: run.item.id }, `its worktree is kept: ${messageOf(error)}`);
    return { ...remains, worktree_removed: false };
  }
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
  const { path, branch } = worktreePlace(run);
  const repository = repositoryOf(run);
  if (kept.worktree_removed !== false) {
    const remove = async () => {
      await repository.removeWorktree(path);
      if (kept.task_branch === undefined) await repository.deleteBranch(branch);
    };
    try {
      if (run.stopRequest || lowDisk(path, run.context.env)) await remove();
      else await poolOf(run).keep(taskWorktree(run), remove);
    } catch (error) {
      if (interruptsRun(error)) throw error;
      // The task's outcome stands whether or not its folder could be removed.
      run.context.logger.warn(
        { item: run.item.id },
        `could not clear its worktree away: ${messageOf(error)}`,
      );
    }
  }
  return { ...kept, worktree: path, worktree_removed: !existsSync(path) };
}
