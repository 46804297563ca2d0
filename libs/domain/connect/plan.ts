import { precondition } from '../errors';
import type { JsonObject } from '../json';
import type { Client } from './clients';
import { entryHash, OWNERSHIP_VERSION, type OwnedEntry, type Ownership, skillHash } from './ownership';

/** The project as it stands. A file that does not exist has no text. */
export interface Standing {
  ownership: Ownership | undefined;
  texts: Record<string, string | undefined>;
  missingFolders: string[];
}

export interface Change {
  path: string;
  /** The entry's key, or "skill". */
  subject: string;
  action: 'add' | 'update' | 'remove' | 'keep';
  before: string | undefined;
  after: string | undefined;
}

export interface Plan {
  changes: Change[];
  /** Saved before the first change. */
  during: Ownership | undefined;
  /** Saved after the last. */
  after: Ownership | undefined;
  /** Folders of Foundry's that are no longer needed, deepest first. */
  spareFolders: string[];
}

export const foldersAbove = (path: string) =>
  [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

const union = (...lists: (readonly string[] | undefined)[]) => [
  ...new Set(lists.flatMap((list) => list ?? [])),
];
const deepestFirst = (folders: readonly string[]) => folders.toSorted((a, b) => b.length - a.length);

const notOurs = (what: string, wasOurs: boolean, fix: string) =>
  precondition(
    wasOurs
      ? `${what} has been edited since Foundry wrote it, so nothing was changed; undo the edit or ${fix}, then run this again`
      : `${what} was not written by Foundry in this checkout, so nothing was changed; ${fix}, then run this again`,
  );

/** The settings file that has the entry, else the one that should get it. */
function settingsOf(client: Client, { texts, ownership }: Standing) {
  const present = client.settings.flatMap((path) => {
    const text = texts[path];
    return text === undefined ? [] : [{ path, text, found: client.format.find({ path, text }) }];
  });
  const holders = present.filter(({ found }) => found);
  if (holders.length > 1) {
    const paths = holders.map(({ path }) => path).join(' and ');
    throw precondition(
      `${paths} both have ${client.key}, so nothing was changed; delete one of the two entries`,
    );
  }
  const { path, text, found } = holders[0] ??
    present.at(-1) ?? { path: client.settings[0], text: '', found: undefined };
  const owned = ownership?.entry;
  return {
    file: { path, text },
    found,
    isOurs: found?.annotated === false && owned?.hashes.includes(entryHash(found.value)) === true,
    refusal: () => notOurs(`${client.key} in ${path}`, owned !== undefined, 'delete that entry'),
    change: (action: Change['action'], after: string | undefined): Change => ({
      path,
      subject: client.key,
      action,
      before: texts[path],
      after,
    }),
  };
}

function applyEntry(client: Client, standing: Standing, entry: JsonObject): [Change, OwnedEntry | undefined] {
  const { file, found, isOurs, refusal, change } = settingsOf(client, standing);
  const hashes = [entryHash(entry)];
  const owned = standing.ownership?.entry;
  if (!found) {
    const { text, scaffold } = client.format.add(file, entry);
    const created = standing.texts[file.path] === undefined ? file.path : undefined;
    return [change('add', text), { hashes, scaffold, created }];
  }
  // What is already right needs no owner, and one who did not write it does not become that.
  if (entryHash(found.value) === hashes[0]) return [change('keep', file.text), owned && { ...owned, hashes }];
  if (!isOurs || !owned) throw refusal();
  return [change('update', client.format.replace(file, entry)), { ...owned, hashes }];
}

function skillChange({ texts, ownership }: Standing, path: string, after: string | undefined): Change {
  const before = texts[path];
  const change = { path, subject: 'skill', before, after };
  if (before === undefined) return { ...change, action: after === undefined ? 'keep' : 'add' };
  if (after !== undefined && skillHash(before) === skillHash(after))
    return { ...change, action: 'keep', after: before };
  const hashes = ownership?.skills[path];
  if (!hashes?.includes(skillHash(before))) throw notOurs(path, hashes !== undefined, 'move that file away');
  return { ...change, action: after === undefined ? 'remove' : 'update' };
}

const concernsAFile = ({ before, after }: Change) => before !== undefined || after !== undefined;

/** `skills` has each wanted skill's text by its path. Throws rather than touch what is not Foundry's. */
export function planApply(
  client: Client,
  standing: Standing,
  entry: JsonObject,
  skills: Record<string, string>,
): Plan {
  const earlier = standing.ownership;
  const [entryChange, owned] = applyEntry(client, standing, entry);
  const skillChanges = union(Object.keys(skills), Object.keys(earlier?.skills ?? {}))
    .map((path) => skillChange(standing, path, skills[path]))
    .filter(concernsAFile);
  const changes = [entryChange, ...skillChanges];

  const ownedSkills = skillChanges.flatMap(({ path, action, after }): [string, string[]][] =>
    after !== undefined && (action !== 'keep' || earlier?.skills[path]) ? [[path, [skillHash(after)]]] : [],
  );
  const needed = changes.flatMap(({ path, after }) => (after === undefined ? [] : foldersAbove(path)));
  const folders = union(
    earlier?.folders,
    needed.filter((folder) => standing.missingFolders.includes(folder)),
  );
  const bothSkills = ownedSkills.map(([path, hashes]) => [path, union(earlier?.skills[path], hashes)]);
  const record = { ...earlier, version: OWNERSHIP_VERSION };
  return {
    changes,
    during: {
      ...record,
      entry: owned && { ...owned, hashes: union(earlier?.entry?.hashes, owned.hashes) },
      skills: { ...earlier?.skills, ...Object.fromEntries(bothSkills) },
      folders,
    },
    after: {
      ...record,
      entry: owned,
      skills: Object.fromEntries(ownedSkills),
      folders: folders.filter((folder) => needed.includes(folder)),
    },
    spareFolders: deepestFirst(folders.filter((folder) => !needed.includes(folder))),
  };
}

function removeEntry(client: Client, standing: Standing): Change[] {
  const { file, found, isOurs, refusal, change } = settingsOf(client, standing);
  const owned = standing.ownership?.entry;
  if (!found) return [];
  // It was there, and right, before the connection was made.
  if (standing.ownership && !owned) return [change('keep', file.text)];
  if (!isOurs || !owned) throw refusal();
  const text = client.format.remove(file, owned.scaffold);
  return [change('remove', text === '' && owned.created === file.path ? undefined : text)];
}

export function planRemoval(client: Client, standing: Standing): Plan {
  const { ownership } = standing;
  const entryChanges = removeEntry(client, standing);
  const skillChanges = Object.keys(ownership?.skills ?? {}).map((path) =>
    skillChange(standing, path, undefined),
  );
  return {
    changes: [...entryChanges, ...skillChanges.filter(concernsAFile)],
    during: ownership,
    after: undefined,
    spareFolders: deepestFirst(ownership?.folders ?? []),
  };
}
