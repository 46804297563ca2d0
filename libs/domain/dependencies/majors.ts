// How many major updates may start.

import { isTerminal, type WorkItem } from '../work-items/work-item';

const MOST_FOR_A_PROJECT = 2;
const MOST_IN_A_NIGHT = 6;
/** Long enough for all of one night's runs, and over before the next night's begin. */
export const NIGHT_MS = 12 * 3_600_000;

type Major = Pick<WorkItem, 'id' | 'project' | 'state' | 'submitted_at' | 'resumes' | 'upgrades'>;

/** Why this major must wait, if it must. `items` are those that are unfinished, or that settled tonight. */
export function whyMajorWaits(
  { project, upgrades }: Pick<Major, 'project' | 'upgrades'>,
  items: readonly Major[],
  now: number,
): string | undefined {
  const majors = items.filter((item) => item.upgrades !== undefined);
  const isTonights = ({ submitted_at }: Major) => now - Date.parse(submitted_at) < NIGHT_MS;
  const earlier = majors.find(
    (item) => item.project === project && item.upgrades === upgrades && !isTerminal(item),
  );
  if (earlier) return `${earlier.id} is ${earlier.state}`;
  // A resumption is its owner's doing.
  const tonight = majors.filter((item) => isTonights(item) && !item.resumes);
  if (tonight.filter((item) => item.project === project).length >= MOST_FOR_A_PROJECT)
    return `a project gets ${MOST_FOR_A_PROJECT} majors a night`;
  return tonight.length >= MOST_IN_A_NIGHT
    ? `all projects together get ${MOST_IN_A_NIGHT} majors a night`
    : undefined;
}
