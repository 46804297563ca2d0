import { invalid, precondition } from '../errors';
import { sha256 } from '../ids';
import { admit, type Offer } from './gate';
import type { OpenLoop } from './records';
import { likenessOfText } from './shelves';
import { type Draft, existing } from './view';

const UNASSIGNED = 'unassigned';

/** Nothing, if a loop with this very text is open. */
export function addLoop(
  draft: Draft,
  loop: Pick<OpenLoop, 'description' | 'origin' | 'tree'>,
): OpenLoop | undefined {
  const repeated = draft.view
    .alike('open_loop', likenessOfText(loop.description))
    .some(({ status, description }) => status === 'open' && description === loop.description);
  if (repeated) return undefined;
  return draft.put({
    kind: 'open_loop',
    ...draft.stamp('open_loop'),
    ...loop,
    status: 'open',
    updated_at: draft.at,
  });
}

interface Claim {
  /** As it may be stored. */
  owner: string;
  /** As it was given, where redaction may have changed it. */
  givenOwner?: string;
  lane?: string;
}

/** The first claim wins, and its owner's next one changes nothing. */
export function claimLoop(draft: Draft, id: string, { owner, givenOwner = owner, lane }: Claim): OpenLoop {
  const loop = existing(draft.view, 'open_loop', id);
  if (owner === UNASSIGNED)
    throw invalid(`"${UNASSIGNED}" stands for no owner; claim under a name of your own`);
  if (loop.status === 'resolved') throw precondition(`${id} is already resolved; choose an open loop`);
  const owner_digest = givenOwner === owner ? undefined : sha256(`${id}|${givenOwner}`).slice(0, 16);
  if (loop.owner === undefined)
    return draft.put({ ...loop, owner, owner_digest, lane: lane ?? loop.lane, updated_at: draft.at });
  if (loop.owner === owner && loop.owner_digest === owner_digest) return loop;
  const fix = loop.owner.startsWith('wi_')
    ? 'if that task has ended, `foundry queue resume` or `close` it'
    : 'its operator can release it';
  throw precondition(`${id} is already claimed by ${loop.owner}; choose a loop that has no owner, or ${fix}`);
}

export function releaseLoop(draft: Draft, id: string): OpenLoop {
  const loop = existing(draft.view, 'open_loop', id);
  if (loop.owner === undefined || loop.status === 'resolved') return loop;
  return draft.put({ ...loop, owner: undefined, owner_digest: undefined, updated_at: draft.at });
}

export function resolveLoop(draft: Draft, id: string, offer: Offer): OpenLoop {
  const loop = existing(draft.view, 'open_loop', id);
  if (loop.status === 'resolved') return loop;
  return draft.put({
    ...loop,
    status: 'resolved',
    resolution: admit(draft, loop, 'resolve', offer),
    updated_at: draft.at,
  });
}

export interface LoopFilter {
  owner?: string;
  lane?: string;
  claimable?: boolean;
}

export const passesFilter = (loop: OpenLoop, { owner, lane, claimable }: LoopFilter) =>
  (!owner || owner === (loop.owner ?? UNASSIGNED)) &&
  (!lane || lane === loop.lane) &&
  (claimable === undefined || claimable === (loop.owner === undefined));
