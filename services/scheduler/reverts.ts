import type { Project } from '#domain/registry/project';
import { trunkOf } from '#domain/registry/project';
import { localTip } from '#host/git/trunk';
import type { Context } from '#operations/context';
import { hasHadWork, noticeReverts } from '#operations/work-items/reverts';
import type { Duties } from './duties';

/** Each call searches the trunks that have moved since the last for commits that revert Foundry's. */
export function watchReverts(context: Context, duties: Duties): () => Promise<void> {
  const searched = new Map<string, string>();
  async function search(project: Project): Promise<void> {
    // A checkout that is gone is complained of where it is needed.
    const tip = await localTip(trunkOf(project)).catch(() => undefined);
    if (tip === undefined || searched.get(project.name) === tip) return;
    await noticeReverts(context, project);
    searched.set(project.name, tip);
  }
  return async () => {
    for (const project of context.registry.list().filter(({ name }) => hasHadWork(context, name)))
      await duties.apart(`reverts in ${project.name}`, () => search(project));
  };
}
