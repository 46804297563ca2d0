import { decidesChecks } from '../gates/test-files';

export interface ChangedFile {
  path: string;
  old_path: string;
  status: string;
  old_mode: string;
  new_mode: string;
  decides_checks: boolean;
}

/** Reads the fields of `git diff-tree -z --raw`. */
export function parseChangedFiles(fields: readonly string[]): ChangedFile[] {
  const files: ChangedFile[] = [];
  for (let at = 0; at < fields.length; ) {
    const [old_mode = '', new_mode = '', , , score = ''] = (fields[at++] ?? '').slice(1).split(' ');
    const [status, old_path = ''] = [score.charAt(0), fields[at++]];
    const path = status === 'R' ? (fields[at++] ?? '') : old_path;
    const decides_checks = decidesChecks(path) || (status === 'R' && decidesChecks(old_path));
    files.push({ old_mode, new_mode, status, old_path, path, decides_checks });
  }
  return files;
}

/** Reads the fields of `git diff-tree -z --numstat`, by each file's new path. */
export function parseLineCounts(fields: readonly string[]) {
  const counts = new Map<string, { added: number; removed: number; binary: boolean }>();
  for (let at = 0; at < fields.length; at++) {
    const [added, removed, ...name] = (fields[at] ?? '').split('\t');
    // A renamed file's two names follow as fields of their own.
    if (name.join('') === '') at += 2;
    const path = name.join('\t') || (fields[at] ?? '');
    counts.set(path, { added: Number(added) || 0, removed: Number(removed) || 0, binary: added === '-' });
  }
  return counts;
}
