// A memory is kept under its project's name, but it belongs to a repository. So it moves when the name changes.
import { sha256 } from '../ids';
import { compareTimes } from '../time';
import { mayHold } from './keys';

/** What tells a repository from others. */
export interface Repository {
  /** Its main checkout. */
  path: string;
  /** The inode and birth time of its git folder, which a move within one file system keeps. */
  git_folder?: string;
  /** Forks, and projects that began as a copy, have the same. */
  first_commit?: string;
  /** A digest, since a remote's address may hold a password. */
  origin?: string;
}

export interface Owner extends Repository {
  key: string;
}

export interface Move {
  from: string;
  to: string;
  at: string;
}

export interface Ownership {
  owners: Owner[];
  /** Oldest first. */
  moves: Move[];
}

/** Where the memory is now that had this key at that time. */
export const keySince = (moves: readonly Move[], key: string, at: string) =>
  moves.reduce((now, move) => (move.from === now && compareTimes(move.at, at) >= 0 ? move.to : now), key);

/** A key that a memory has left leads to it still, until another repository takes the key. */
export function forwardedKey({ owners, moves }: Ownership, key: string): string {
  const left = moves.findLast(({ from }) => from === key);
  return left && !owners.some((owner) => owner.key === key) ? keySince(moves, key, left.at) : key;
}

/** The keys that the memory now under `key` has had. */
export const formerKeys = (moves: readonly Move[], key: string) =>
  moves.filter(({ from, at }) => keySince(moves, from, at) === key).map(({ from }) => from);

/** An id keeps the mark of the key that it was made under. */
export const mayHoldAfter = (moves: readonly Move[], key: string, id: string) =>
  [key, ...formerKeys(moves, key)].some((each) => mayHold(each, id));

const agree = (a: Repository, b: Repository, field: keyof Repository) =>
  a[field] !== undefined && a[field] === b[field];

/** Enough to share a memory under one name, as clones do. */
const areRelated = (a: Repository, b: Repository) =>
  agree(a, b, 'git_folder') ||
  agree(a, b, 'first_commit') ||
  agree(a, b, 'origin') ||
  (a.path === b.path && (a.first_commit === undefined || b.first_commit === undefined));

/** Enough to take a memory to another name. A clone counts only if it replaces the checkout. */
const isSame = (owner: Owner, found: Repository, isGone: Situation['isGone']) =>
  agree(owner, found, 'git_folder') ||
  (agree(owner, found, 'first_commit') &&
    owner.origin === found.origin &&
    (owner.path === found.path || (owner.origin !== undefined && isGone(owner.path))));

/** How a repository comes by its name: from its folder, from the registry, or by being registered just now. */
export type Naming = 'folder' | 'registered' | 'added';

export interface Situation {
  owners: readonly Owner[];
  /** The keys of registered projects. Their memories never move. */
  registered: readonly string[];
  hasMemory(key: string): boolean;
  isGone(path: string): boolean;
}

export interface Placement {
  key: string;
  moves: Omit<Move, 'at'>[];
  /** Whether the repository is to be recorded as the key's owner. */
  owns: boolean;
}

const spareKey = (key: string, { first_commit, path }: Repository) =>
  `${key.slice(0, 190)}-${sha256(first_commit ?? path).slice(0, 8)}`;

/** Decides the key of a repository whose name comes to `wanted`, and which memories must move for that. */
export function placeMemory(
  situation: Situation,
  wanted: string,
  repository: Repository,
  naming: Naming,
): Placement {
  const { registered, hasMemory, isGone } = situation;
  const owners = situation.owners.filter(({ key }) => hasMemory(key) || registered.includes(key));
  const own = owners.filter((owner) => isSame(owner, repository, isGone));
  const stranger = owners.find((owner) => owner.key === wanted && !areRelated(owner, repository));
  const earlier = own.findLast(({ key }) => key !== wanted && !registered.includes(key));
  const stay = (key: string) => ({ key, moves: [], owns: naming !== 'folder' || !registered.includes(key) });
  if (naming === 'folder') {
    // A registered checkout was moved, and the registry does not know yet.
    const project = own.find(({ key }) => registered.includes(key));
    if (project) return stay(project.key);
    if (stranger) return stay(earlier?.key ?? spareKey(wanted, repository));
    if (registered.includes(wanted)) return stay(earlier?.key ?? wanted);
  }
  const moves: Placement['moves'] = [];
  if (naming === 'added') {
    // Another project's name comes to the same key, and the two share it.
    if (registered.filter((key) => key === wanted).length > 1) return { ...stay(wanted), owns: false };
    if (stranger && hasMemory(wanted)) moves.push({ from: wanted, to: spareKey(wanted, stranger) });
  }
  if (earlier && (moves.length > 0 || !hasMemory(wanted))) moves.push({ from: earlier.key, to: wanted });
  return { key: wanted, moves, owns: true };
}
