import { join, resolve } from 'node:path';
import { parseScopedConfig, type ScopedSetting } from '#domain/workspaces/git-config';
import { type Identity, identityOf } from '../git/commits';
import { Git } from '../git/git';

/** The owner's repository, or their copy of a submodule, as far as a workspace is made from it. */
export interface Source {
  checkout: string;
  /** Unset for a submodule that the owner has never fetched. */
  gitFolder?: string;
  objectFormat: string;
  config: ScopedSetting[];
  identity: Identity;
}

/** `folder` is where git is asked, for a submodule whose checkout is absent. */
export async function readSource(checkout: string, folder = checkout): Promise<Source> {
  const git = new Git(folder);
  const [places, fields, identity] = await Promise.all([
    git.run(['rev-parse', '--show-object-format', '--path-format=absolute', '--git-common-dir']),
    git.list(['config', '--list', '--show-scope', '-z'], { hooks: true }),
    identityOf(git),
  ]);
  const [objectFormat = '', gitFolder] = places.split('\n');
  return { checkout, gitFolder, objectFormat, config: parseScopedConfig(fields), identity };
}

export const settingOf = ({ config }: Source, key: string) =>
  config.findLast(({ setting }) => setting[0] === key)?.setting[1];

export const lfsFolderOf = (source: Source, mirror: string) =>
  source.gitFolder
    ? resolve(source.gitFolder, settingOf(source, 'lfs.storage') ?? 'lfs')
    : join(mirror, 'lfs');
