import { listOf, NONBLANK, record } from '../documents/schema';
import { invalid } from '../errors';

const BRANCH_PREFIX = 'foundry-work/';

/** What ties a queued task to the scoped change that it belongs to. */
export interface ScopedTask {
  /** The checkout that holds the run. */
  root: string;
  run: string;
  revision: string;
  task: string;
  branch: string;
  brief: string;
  /** Paths that the task may not change. */
  approved_files?: string[];
}

export const SCOPED_TASK_SCHEMA = record(
  { root: NONBLANK, run: NONBLANK, revision: NONBLANK, task: NONBLANK, branch: NONBLANK, brief: NONBLANK },
  { approved_files: listOf(NONBLANK) },
);

export const runBranch = (runId: string, number: number) => `${BRANCH_PREFIX}${runId}-${number}`;

/** No payload can point a task at trunk, or at any branch of the owner's. */
export function checkRunBranch({ branch }: ScopedTask): void {
  if (!new RegExp(`^${BRANCH_PREFIX}[a-z0-9-]+$`).test(branch))
    throw invalid(
      `scoped_task.branch is "${branch}", which is no run's branch; queue it with \`foundry work dispatch\``,
    );
}
