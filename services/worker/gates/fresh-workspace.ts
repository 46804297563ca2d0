import type { Trunk } from '#domain/registry/project';
import { checkFreeDisk } from '#host/disk';
import { openWorkspace, workspaceFolder } from '#host/workspaces/open';
import type { Branch, Committed, Workspace } from '#host/workspaces/workspace';
import type { BlockScope } from '../engine/block';
import { interruptsRun } from '../engine/engine';
import { namesOf, reusesSetup, trunkOfRun } from '../tasks/run-workspace';

const POPULATE_DEADLINE_SECS = 3600;

interface Purpose {
  /** Tells it from the run's own workspace. */
  suffix?: string;
  /** The project's setup will be run in it before anything else. */
  setsUp?: boolean;
  /** Another branch of the owner's that it needs. */
  branch?: Branch;
}

type Look<T> = (workspace: Workspace, work: Committed) => Promise<T>;

/** Runs `look` in a fresh workspace of a commit, which holds no work and so is removed however that ends. */
export async function inFreshWorkspace<T>(
  scope: BlockScope,
  name: string,
  { trunk, commit, suffix = '', setsUp, branch }: Purpose & { trunk: Trunk; commit: string },
  look: Look<T>,
): Promise<T> {
  const { run } = scope;
  const { home } = run.context;
  const pinned = run.find('gate_resolution_completed');
  const folder = workspaceFolder(home, namesOf(run).name + suffix);
  const workspace = openWorkspace(home, { project: run.root.project, trunk, folder, fence: run.fence });
  const remove = () =>
    scope.step(`${name}-removed`, async () => {
      // After an error a process may still run there, and would write into the next workspace's files.
      await run.endProcesses();
      await workspace.dispose().catch((error: unknown) => {
        if (interruptsRun(error)) throw error;
      });
    });
  try {
    const result = await scope.step(name, async () => {
      const tree = await scope.step(`${name}-worktree`, async () => {
        checkFreeDisk(folder, scope.env);
        const prepared = await workspace.prepare({
          base: commit,
          branches: [{ name: trunk.branch, commit }, ...(branch ? [branch] : [])],
          reusesSetup: setsUp && reusesSetup(run),
        });
        return prepared.tree;
      });
      const deadlineMs = (pinned?.timeout_secs ?? POPULATE_DEADLINE_SECS) * 1000;
      await scope.step(`${name}-fill`, () => workspace.populate(scope, `${name}-fill`, deadlineMs));
      return look(workspace, { commit, tree });
    });
    await remove();
    return result;
  } catch (error) {
    if (!interruptsRun(error)) await remove();
    throw error;
  }
}

/** The same, on the trunk that the run has pinned. */
export function onPinnedTrunk<T>(
  scope: BlockScope,
  name: string,
  purpose: Purpose,
  look: Look<T>,
): Promise<T> {
  const { trunk_commit: commit } = scope.run.latest('gate_resolution_completed');
  return inFreshWorkspace(scope, name, { ...purpose, trunk: trunkOfRun(scope.run), commit }, look);
}
