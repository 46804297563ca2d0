import { precondition } from '#domain/errors';
import { findProject, landingPlaceOf, type Project } from '#domain/registry/project';
import { workspaceNames } from '#domain/tasks/work';
import { recordedStarts } from '#domain/work-items/earlier-work';
import { ancestryOf } from '#domain/work-items/lineage';
import type { WorkItem } from '#domain/work-items/work-item';
import { Git } from '#host/git/git';
import { Repository } from '#host/git/repository';
import { openWorkspace } from '#host/workspaces/open';
import type { Branch, Workspace } from '#host/workspaces/workspace';
import type { Context } from '../context';
import { showProject } from '../registry/projects';

/** An item's preserved work: on its ref, or in its bundle if the branch is gone. */
export async function findPreservedWork(
  { home }: Context,
  project: Project,
  { disposition }: WorkItem,
): Promise<{ ref: string; commit: string } | undefined> {
  const repository = new Repository(project.path, home.locks);
  for (const ref of [disposition?.preservation_ref, disposition?.bundle && `bundle:${disposition.bundle}`]) {
    const commit = ref && (await repository.resolveWork(ref).catch(() => undefined));
    if (ref && commit) return { ref, commit };
  }
  return undefined;
}

/** The same, or for a resumption that failed before it had work of its own, that of the item before it. `holder` is whose it is. */
export async function findLatestWork(context: Context, project: Project, item: WorkItem) {
  for (const holder of context.ledger.read((ledger) => ancestryOf(item, (id) => ledger.get(id)))) {
    const work = await findPreservedWork(context, project, holder);
    if (work) return { ...work, holder };
  }
  return undefined;
}

/** The commit that an item's bundle holds, which is its work as Foundry left it. */
export async function bundledCommit(
  { home }: Context,
  project: Project,
  { disposition }: WorkItem,
): Promise<string | undefined> {
  if (!disposition?.bundle) return undefined;
  return new Repository(project.path, home.locks)
    .resolveWork(`bundle:${disposition.bundle}`)
    .catch(() => undefined);
}

/** The workspace that an item names. */
export function workspaceOf(context: Context, item: WorkItem, folder: string): Workspace {
  const { project, root_event_id = '', source } = item;
  const trunk = landingPlaceOf(showProject(context, project), item);
  return openWorkspace(context.home, {
    project,
    trunk,
    folder,
    branch: workspaceNames(project, root_event_id, source).branch,
  });
}

/** Work that a run carries on. It is the difference between `base` and `commit`, and nothing else of their history. */
export interface EarlierWork {
  ref: string;
  commit: string;
  base: string;
  /** The branch under which a workspace shows it. */
  branch: Branch;
}

/** The work at `ref`, or nothing if trunk has all of it. */
export async function findEarlierWork(
  context: Context,
  item: WorkItem,
  ref: string,
  trunkCommit: string,
): Promise<EarlierWork | undefined> {
  const repository = new Repository(showProject(context, item.project).path, context.home.locks);
  const { git } = repository;
  const commit = await repository.resolveWork(ref);
  const recorded = context.ledger.read((ledger) => recordedStarts(ref, item, ledger));
  const starts = (await git.objectsOf(recorded)).filter((start) => start !== undefined);
  // Trunk may have dropped the commit that the work started on, and its owner may have merged a later trunk into it.
  const base = await git.ask(['merge-base', commit, trunkCommit, ...starts]);
  if (base === undefined)
    throw precondition(`"${ref}" has no history in common with trunk; give work that started from it`);
  if (base === commit) return undefined;
  const isBranch = (await git.commitOf(`refs/heads/${ref}`)) === commit;
  return { ref, commit, base, branch: { name: isBranch ? ref : 'earlier-work', commit } };
}

/** A revert is the difference from a commit back to its parent. */
export async function revertOf({ registry }: Context, project: string, landed: string): Promise<EarlierWork> {
  const commit = await new Git(findProject(registry.list(), project).path).run([
    'rev-parse',
    '--verify',
    `${landed}^`,
  ]);
  return { ref: landed, commit, base: landed, branch: { name: 'earlier-work', commit: landed } };
}
