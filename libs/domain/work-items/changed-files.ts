import { decidesChecks } from '../gates/test-files';

export interface ChangedFile {
  path: string;
  old_path: string;
  status: string;
  old_mode: string;
  new_mode: string;
  added: number;
  removed: number;
  binary: boolean;
  decides_checks: boolean;
}

/** Reads the fields of `git diff-tree -z --raw --numstat`, which lists every file in one form and then in the other. */
export function parseChangedFiles(fields: readonly string[]): ChangedFile[] {
  let at = 0;
  const next = () => fields[at++] ?? '';
  const files = [];
  while (fields[at]?.startsWith(':')) {
    const [old_mode = '', new_mode = '', , , score = ''] = next().slice(1).split(' ');
    const [status, old_path] = [score.charAt(0), next()];
    files.push({ old_mode, new_mode, status, old_path, path: status === 'R' ? next() : old_path });
  }
  return files.map((file) => {
    const [added, removed] = next().split('\t');
    if (file.status === 'R') at += 2;
    return {
      ...file,
      added: Number(added) || 0,
      removed: Number(removed) || 0,
      binary: added === '-',
      decides_checks: decidesChecks(file.path) || decidesChecks(file.old_path),
    };
  });
}
