import { leavesFolder } from '../gates/definitions';
import { type GitConfig, isOn } from './git-config';

export interface Submodule {
  name: string;
  path: string;
  url: string;
  commit: string;
}

interface Superproject {
  /** The commit that the index records for each submodule's path. */
  gitlinks: ReadonlyMap<string, string>;
  gitmodules: GitConfig;
  /** The config of the owner's copy, which overrides .gitmodules as it does for git. */
  config: GitConfig;
  /** What a relative URL starts from. */
  url: string;
}

/** The submodules to check out: all but those that the project or its owner has switched off. */
export function wantedSubmodules({ gitlinks, gitmodules, config, url }: Superproject): Submodule[] {
  return [...gitmodules].flatMap(([key, path]) => {
    const name = /^submodule\.(.+)\.path$/s.exec(key)?.[1];
    const commit = gitlinks.get(path);
    if (name === undefined || commit === undefined || leavesFolder(name)) return [];
    const setting = (field: string) =>
      config.get(`submodule.${name}.${field}`) ?? gitmodules.get(`submodule.${name}.${field}`);
    if (setting('update') === 'none' || !isOn(setting('active') ?? 'true')) return [];
    return [{ name, path, commit, url: resolveUrl(setting('url') ?? '', url) }];
  });
}

export function resolveUrl(url: string, superproject: string): string {
  if (!/^\.\.?\//.test(url)) return url;
  let base = `${superproject.replace(/\/+$/, '')}/`;
  let rest = url;
  for (; /^\.\.?\//.test(rest); rest = rest.slice(rest.indexOf('/') + 1)) {
    if (rest.startsWith('../')) base = base.replace(/[^/:]+\/$/, '');
  }
  return base + rest;
}
