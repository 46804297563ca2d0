import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { precondition } from '#domain/errors';
import { shellWord } from '#domain/text';
import { isWithin } from '#domain/workspaces/changes';

/** The real path of something that may not exist yet. */
const realPathOf = (path: string): string =>
  existsSync(path) ? realpathSync(path) : join(realPathOf(dirname(path)), basename(path));

function gitTreeAround(folder: string): string | undefined {
  const has = (name: string) => existsSync(join(folder, name));
  if (has('.git') || ['HEAD', 'objects', 'refs'].every(has)) return folder;
  return dirname(folder) === folder ? undefined : gitTreeAround(dirname(folder));
}

/** Transcripts must be neither readable by others nor within reach of a commit. It creates nothing. */
export function privateStorage(given: string | undefined, project: string): string {
  const folder = realPathOf(resolve(given ?? join(homedir(), '.local/state/foundry-managed')));
  const refusal = (problem: string, fix = 'give --storage a private folder elsewhere') =>
    precondition(`the storage ${folder} ${problem}; ${fix}`);
  const tree = gitTreeAround(folder);
  if (tree) throw refusal(`is inside the git tree ${tree}`);
  if (isWithin(folder, [project]) || isWithin(project, [folder])) throw refusal('is not outside the project');
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (stats && (!stats.isDirectory() || stats.uid !== process.getuid?.()))
    throw refusal('is not a folder of yours');
  if (stats && stats.mode & 0o077) throw refusal('is not private', `run \`chmod 700 ${shellWord(folder)}\``);
  return folder;
}
