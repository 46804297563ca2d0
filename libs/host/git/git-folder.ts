import { cpSync, existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode } from '#domain/errors';
import { randomHex } from '#domain/ids';
import type { Fence } from '../processes/fence';
import { Git } from './git';

/** Makes an empty git folder, which appears whole or not at all. With `objects`, it keeps its objects there. */
export async function initGitFolder(
  folder: string,
  { objectFormat, objects, fence }: { objectFormat: string; objects?: string; fence?: Fence },
): Promise<void> {
  const draft = `${folder}.${randomHex(8)}.tmp`;
  mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  try {
    const options = ['--quiet', '--bare', '--template=', `--object-format=${objectFormat}`];
    await new Git(dirname(folder), {}, fence).run(['init', ...options, draft]);
    if (objects !== undefined) {
      rmSync(join(draft, 'objects'), { recursive: true });
      symlinkSync(objects, join(draft, 'objects'));
    }
    renameSync(draft, folder);
  } catch (error) {
    // Another worker was quicker.
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** Makes each of `names` in `to` a copy of what `from` has under that name, or absent. Links are followed. */
export function copyEntries(from: string | undefined, to: string, names: readonly string[]): void {
  for (const name of names) {
    rmSync(join(to, name), { recursive: true, force: true });
    if (from !== undefined && existsSync(join(from, name)))
      cpSync(join(from, name), join(to, name), { recursive: true, dereference: true });
  }
}
