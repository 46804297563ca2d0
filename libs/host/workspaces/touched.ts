import { chmodSync, lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { removeIfEmpty } from '#stores/files/atomic';
import { capture } from '../processes/capture';

const FIND_TIMEOUT_MS = 600_000;

/** Deletes all that was made, written, moved or given another mode since `since` was. No program can set that time back. */
export async function removeTouched(
  files: string,
  since: string,
  spared: readonly string[],
): Promise<boolean> {
  // A cache that is a link would have the next task write wherever it points.
  const caches = spared.filter((path) =>
    lstatSync(join(files, path), { throwIfNoEntry: false })?.isDirectory(),
  );
  const pruned = caches.flatMap((path) => ['-path', `./${path.replace(/[\\*?[]/g, '\\$&')}`, '-prune', '-o']);
  const argv = [
    'find',
    '.',
    ...pruned,
    '-name',
    '.git',
    '-print0',
    '-prune',
    '-o',
    '-cnewer',
    since,
    '-print0',
  ];
  const { code, stdout } = await capture(argv, {
    cwd: files,
    env: { PATH: process.env.PATH },
    timeoutMs: FIND_TIMEOUT_MS,
  });
  if (code !== 0) return false;
  const folderMode = 0o777 & ~process.umask();
  // As bytes, since a name need not be UTF-8; and the deepest first.
  for (const name of stdout.toString('latin1').split('\0').filter(Boolean).reverse()) {
    const path = Buffer.concat([Buffer.from(`${files}/`), Buffer.from(name, 'latin1')]);
    if (name.endsWith('/.git') || !lstatSync(path).isDirectory()) rmSync(path, { recursive: true });
    else {
      chmodSync(path, folderMode);
      if (name !== '.') removeIfEmpty(path);
    }
  }
  return true;
}
