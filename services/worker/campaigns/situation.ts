import type { Campaign } from '#domain/campaigns/campaign';
import type { Situation } from '#domain/campaigns/formation-prompt';
import { describeRedCi } from '#domain/deliveries/trunk-ci';
import type { Place } from '#host/processes/place';
import { redTrunkCi } from '#operations/deliveries/trunk-ci';
import { type EarlierWork, findEarlierWork } from '#operations/work-items/preserved-work';
import type { PinnedProject } from '../gates/pinned-project';

/** Work whose ref is gone, or that trunk has by now, is left out. */
export const findPreserved = ({ run, name, settings }: PinnedProject, ref: string) =>
  findEarlierWork(run.context, { ...run.item, project: name }, ref, settings.trunk_commit).catch(
    () => undefined,
  );

/** Where a formation finds things, from the top of its place. The first trunk is the campaign's own. */
interface Layout {
  trunks: { project: PinnedProject; path: string }[];
  preserved: { project: PinnedProject; id: string; work: EarlierWork; path?: string }[];
}

const logOf = ({ repository }: PinnedProject, range: string) =>
  repository.git.run(['log', '--no-show-signature', '--max-count=15', '--format=%h %s', range, '--']);

export async function situationOf(campaign: Campaign, place: Place, layout: Layout): Promise<Situation> {
  const trunks = layout.trunks.map(async ({ project, path }) => {
    const { trunk, trunk_commit } = project.settings;
    const red = redTrunkCi(project.run.context, project.name);
    return {
      project: project.name,
      folder: path,
      redCi: red && describeRedCi(red),
      trunk: `${trunk.branch} is at ${trunk_commit}.\n${await logOf(project, trunk_commit)}`,
    };
  });
  const preserved = layout.preserved.map(async ({ project, id, path, work: { ref, base, commit } }) => ({
    id,
    project: project.name,
    folder: path,
    changes: [
      ref,
      await logOf(project, `${base}..${commit}`),
      await project.repository.git.run(['diff', '--name-status', base, commit, '--']),
    ].join('\n'),
  }));
  const top = layout.trunks[0]?.path ?? '.';
  const contextFiles = (campaign.context_paths ?? [])
    .map((path) => (top === '.' ? path : `${top}/${path}`))
    .map(async (path) => ({ path, bytes: await place.sizeOf(path) }));
  const found = await Promise.all([Promise.all(trunks), Promise.all(preserved), Promise.all(contextFiles)]);
  return { trunks: found[0], preserved: found[1], contextFiles: found[2] };
}
