/** A backup is a gzipped tar: the manifest, the home's files under one folder, then a closing count. */
export const MANIFEST_ENTRY = 'manifest.json';
export const HOME_PREFIX = 'home/';
export const CLOSING_ENTRY = 'end.json';

export interface ArchiveTotals {
  files: number;
  bytes: number;
}
