import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join, normalize, resolve } from 'node:path';
import { leavesFolder } from '#domain/gates/definitions';
import { expandHome } from '../hooks/commit-policy';
import { type Source, settingOf } from './source';

/** A folder of hooks. One that lies in the working tree is relative to its top. */
export interface HooksFolder {
  folder: string;
  inTree: boolean;
}

/** What `core.hooksPath` means in `checkout`. */
export function hooksFolderOf(hooksPath: string, checkout: string): HooksFolder {
  const given = normalize(expandHome(hooksPath)).replace(/(?<=.)\/$/, '');
  const inTree = !leavesFolder(given) && given.split('/')[0] !== '.git';
  return { folder: inTree ? given : resolve(checkout, given), inTree };
}

export function ownersHooks(source: Source): HooksFolder {
  const hooksPath = settingOf(source, 'core.hookspath');
  if (hooksPath) return hooksFolderOf(hooksPath, source.checkout);
  return { folder: source.gitFolder ? join(source.gitFolder, 'hooks') : '/dev/null', inTree: false };
}

/** Links to files are followed, so that nothing is written through a copy to the owner's files. */
export function copyHooks(from: string | undefined, to: string): void {
  mkdirSync(to, { recursive: true });
  if (from === undefined || !existsSync(`${from}/.`)) return;
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, copy] = [join(from, entry.name), join(to, entry.name)];
    if (/\.sample$|^(\.git|node_modules)$/.test(entry.name)) continue;
    if (entry.isDirectory()) copyHooks(source, copy);
    else if (statSync(source, { throwIfNoEntry: false })?.isFile()) {
      rmSync(copy, { recursive: true, force: true });
      copyFileSync(source, copy);
    }
  }
}
