import type { WorkflowId } from '#domain/runs/journal';
import type { Recovery, Run } from './run';

export interface Workflow<R extends Run, Result> extends WorkflowId {
  execute(run: R): Promise<Result>;
}

/**
 * A workflow is one async function. It may run many times for one piece of work, so all that it does to the world, and
 * all that it learns from it, belongs in steps.
 *
 * Steps can be added, removed and moved freely. Raise `version` when the value of a step changes its shape, and read
 * the old shape too: a worker refuses a run that a higher version has touched. `onFailure` gives the result when a
 * step fails and nothing nearer recovers.
 */
export function defineWorkflow<R extends Run, Result>(
  { name, version, onFailure }: WorkflowId & { onFailure?: (run: R) => Recovery<Result> },
  body: (run: R) => Promise<Result>,
): Workflow<R, Result> {
  return { name, version, execute: (run) => body(run).catch(onFailure && run.recover(onFailure(run))) };
}
