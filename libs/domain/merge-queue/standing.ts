// A repository's merge queue is its running items that hold a landing ticket. Each looks after its own candidate.

import { compareText } from '../text';
import type { WorkItem } from '../work-items/work-item';
import type { Ground } from './candidate';

export type Standing = { move: 'enter' | 'leave' | 'wait' | 'land' } | { move: 'build'; ground: Ground };

const ticketOf = ({ landing_ticket }: WorkItem) => landing_ticket ?? Number.POSITIVE_INFINITY;

export const nextLandingTicket = (peers: readonly WorkItem[]) =>
  1 + Math.max(0, ...peers.map(({ landing_ticket = 0 }) => landing_ticket));

const onSameBranch = (item: WorkItem, peers: readonly WorkItem[]) =>
  peers.filter(({ lands_on }) => lands_on === item.lands_on);

/** `peers` are the other items that run in its repository. */
export const aheadOf = (item: WorkItem, peers: readonly WorkItem[]) =>
  onSameBranch(item, peers)
    .filter((peer) => ticketOf(peer) < ticketOf(item))
    .sort((a, b) => ticketOf(a) - ticketOf(b));

function mustGiveWay(item: WorkItem, paths: readonly string[], peer: WorkItem): boolean {
  const [own, theirs] = [item.reservation, peer.reservation];
  if (!theirs?.paths.some((path) => paths.includes(path))) return false;
  return !own || compareText(theirs.since + peer.id, own.since + item.id) < 0;
}

/** What an item whose work changes `paths` is to do next. */
export function standingOf(
  item: WorkItem,
  paths: readonly string[],
  peers: readonly WorkItem[],
  window: number,
): Standing {
  const isQueued = item.landing_ticket !== undefined;
  if (onSameBranch(item, peers).some((peer) => mustGiveWay(item, paths, peer)))
    return { move: isQueued ? 'leave' : 'wait' };
  if (!isQueued) return { move: 'enter' };
  const ahead = aheadOf(item, peers);
  if (ahead.length === 0) return { move: 'land' };
  // Another project of the repository keeps its commits in another mirror.
  const mayBuild = ahead.length < window && ahead.every(({ project }) => project === item.project);
  const ground = mayBuild ? lastCandidateOf(ahead) : undefined;
  return ground && ground.tree !== item.candidate?.ground ? { move: 'build', ground } : { move: 'wait' };
}

/** Nothing, while one of them has yet to build on the one before it. */
function lastCandidateOf(queue: readonly WorkItem[]): Ground | undefined {
  const isCurrent = queue.every(
    ({ candidate }, index) => index === 0 || candidate?.ground === queue[index - 1]?.candidate?.tree,
  );
  const last = queue.at(-1)?.candidate;
  return isCurrent && last ? { commit: last.commit, tree: last.tree } : undefined;
}

/** Halves after a failure and grows by one after a landing. Unset means `most`. */
export function windowAfter(window: number | undefined, most: number, landed: boolean): number | undefined {
  const current = Math.min(window ?? most, most);
  const next = landed ? current + 1 : Math.ceil(current / 2);
  return next < most ? next : undefined;
}
