import type { WorkSource } from '../events/event';
import { slug } from '../ids';

export const BLOCKER_FILE = '.foundry/blocker.json';
export const STATE_DIR = '.foundry/state';

export interface TaskWorktree {
  worktree: string;
  task_branch: string;
  trunk_commit: string;
  start_commit: string;
  /** Earlier work that would not apply to trunk, for the agent to carry over. */
  conflict?: { ref: string; commit: string; files: string[] };
}

/** A snapshot of a task's worktree. */
export interface TaskWork {
  commit: string;
  tree: string;
  /** The trunk commit that the work sits on. */
  base: string;
  changed: boolean;
  /** Nested repositories and changed submodules, which no commit can hold. */
  unholdable: string[];
}

/** The folder (under the worktrees directory) and the branch of a run. */
export function worktreeNames(
  project: string,
  rootEventId: string,
  source?: WorkSource,
): { folder: string; branch: string } {
  const own = slug(rootEventId.replace(/^evt_/, ''));
  const id =
    source?.kind === 'campaign' && source.cycle
      ? `${slug(source.ref)}-c${source.cycle}-${own.slice(0, 6)}`
      : own.slice(0, 12);
  return { folder: `${slug(project)}/${id}`, branch: `foundry-task/${slug(project)}-${id}` };
}
