import { posix } from 'node:path';
import { checkFormatVersion } from '../documents/format-version';
import { conform, listOf, NONBLANK, openRecord } from '../documents/schema';
import { precondition } from '../errors';
import { numberAt, textAt } from '../json';

export const BACKUP_FORMAT = 'foundry-backup';
export const BACKUP_VERSION = 1;

/** Work that was only in a workspace, and is in the archive as a bundle. */
export interface SavedWork {
  item_id: string;
  /** Its name in the home. */
  bundle: string;
  base_commit?: string;
}

/** A product whose files are in the archive, under `products/`. */
export interface SavedProduct {
  name: string;
  /** Where it was, which is how the registry names it. */
  path: string;
  /** Its symbolic links, which an archive never holds as entries. */
  links: { path: string; target: string }[];
}

/** The first entry of a backup. */
export interface Manifest {
  format: typeof BACKUP_FORMAT;
  version: number;
  created_at: string;
  home: string;
  /** Where the home kept its bundles, which items name by their full paths. */
  preserved: string;
  work: SavedWork[];
  products?: SavedProduct[];
}

const SCHEMA = openRecord(
  {
    version: { type: 'integer' },
    created_at: NONBLANK,
    home: NONBLANK,
    preserved: NONBLANK,
    work: listOf(openRecord({ item_id: NONBLANK, bundle: NONBLANK }, { base_commit: NONBLANK })),
  },
  {
    products: listOf(
      openRecord({
        name: NONBLANK,
        path: NONBLANK,
        links: listOf(openRecord({ path: { type: 'string' }, target: { type: 'string' } })),
      }),
    ),
  },
);

export function parseManifest(file: string, value: unknown): Manifest {
  if (textAt(value, 'format') !== BACKUP_FORMAT)
    throw precondition(`${file} is not a Foundry backup; give a file that \`foundry backup\` wrote`);
  checkFormatVersion(file, numberAt(value, 'version'), BACKUP_VERSION);
  const manifest = conform<Manifest>(`the manifest of ${file}`, SCHEMA, value);
  const stray = manifest.products?.find(
    ({ name, links }) =>
      name.includes(posix.sep) || ![name, ...links.map(({ path }) => path)].every(staysInHome),
  );
  if (stray)
    throw precondition(
      `${file} has a product outside the home ("${stray.name}"); use a file that \`foundry backup\` wrote`,
    );
  return manifest;
}

/** Whether a name, joined to the home, stays inside it and has no other spelling. */
export const staysInHome = (name: string) =>
  name.split(posix.sep).every((segment) => !['', '.', '..'].includes(segment) && !segment.includes('\0'));
