import type { WorkItem } from './work-item';

interface Items {
  unfinished(): WorkItem[];
  all(): WorkItem[];
}

const holds = (ref: string, { disposition }: WorkItem) =>
  [
    disposition?.task_branch,
    `refs/heads/${disposition?.task_branch}`,
    `bundle:${disposition?.bundle}`,
  ].includes(ref);

/** The commits on which the work at `ref` may have started, as the project's items recorded them. */
export function recordedStarts(ref: string, { project, lands_on }: WorkItem, items: Items): string[] {
  const ofProject = (list: WorkItem[]) => list.filter((item) => item.project === project);
  const open = ofProject(items.unfinished());
  // History is long, so it is searched only for a ref that Foundry made and no open item has.
  const closed = () => (/foundry-task\/|^bundle:/.test(ref) ? ofProject(items.all()) : []);
  const named = open.find((item) => holds(ref, item)) ?? closed().find((item) => holds(ref, item));
  // A commit id names no item. Whatever an open item started on was trunk once, and is no part of anyone's work.
  const candidates = named ? [named] : open.filter((item) => item.lands_on === lands_on && !item.follows_up);
  return [...new Set(candidates.flatMap(({ disposition }) => disposition?.base_commit ?? []))];
}
