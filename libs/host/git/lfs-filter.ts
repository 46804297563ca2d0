import { findOnPath } from '../programs';

/** As a filter, git-lfs also installs its hooks, which would reach the work or the owner's git folder. */
const LFS = 'git -c core.hooksPath=/dev/null lfs';

const FILTER = [
  ['filter.lfs.clean', `${LFS} clean -- %f`],
  ['filter.lfs.smudge', `${LFS} smudge -- %f`],
  ['filter.lfs.process', `${LFS} filter-process`],
  ['filter.lfs.required', 'true'],
] as const;

export const hasLfs = () => findOnPath('git-lfs', process.env.PATH) !== undefined;

/** Where `git lfs install` was never run, a large file would otherwise be committed whole. */
export const lfsSettings = () => (hasLfs() ? FILTER : []);
