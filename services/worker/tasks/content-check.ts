import { refuseContent } from '#domain/tasks/content';
import type { TaskWork } from '#domain/tasks/work';
import { findUnfit } from '#host/gates/content';
import type { Task } from './task';

/** Nothing, if the work holds no secret, no conflict marker and nothing too large. */
export async function checkContent(task: Task, work: TaskWork) {
  const { git } = await task.mirror();
  const unfit = await findUnfit(git, work, task.settings, {
    isApproved: task.agent === undefined,
    place: task.workspace,
  });
  return unfit.length > 0 ? refuseContent(unfit) : undefined;
}
