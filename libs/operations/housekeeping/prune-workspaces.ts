import { isSettled } from '#domain/work-items/work-item';
import { pruneWorkspaces } from '#host/workspaces/prune';
import type { Context } from '../context';

/** Deletes the spare checkouts and setups that have not been wanted for a week, or all of them. */
export function pruneSpares({ home, registry, ledger }: Context, { all }: { all: boolean }): Promise<void> {
  const underWay = ledger.read((view) => view.unfinished()).filter((item) => !isSettled(item));
  return pruneWorkspaces(home, {
    all,
    projects: registry.list().map(({ name }) => name),
    inUse: new Set(underWay.flatMap(({ disposition }) => disposition?.worktree ?? [])),
  });
}
