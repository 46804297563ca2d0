import { findOnPath } from '../programs';

const FILTER = [
  ['filter.lfs.clean', 'git-lfs clean -- %f'],
  ['filter.lfs.smudge', 'git-lfs smudge -- %f'],
  ['filter.lfs.process', 'git-lfs filter-process'],
  ['filter.lfs.required', 'true'],
] as const;

let installed = false;

/** Only its presence is remembered, so that installing it needs no restart. */
export function hasLfs(): boolean {
  installed ||= findOnPath('git-lfs', process.env.PATH) !== undefined;
  return installed;
}

/** Where `git lfs install` was never run, a large file would otherwise be committed whole. */
export const lfsSettings = () => (hasLfs() ? FILTER : []);
