import type { Project } from '#domain/registry/project';
import type { WorkItem } from '#domain/work-items/work-item';
import { Repository } from '#host/git/repository';
import type { Context } from '../context';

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
