import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { needsText, standingOfFile } from '#domain/gates/test-files';
import {
  asText,
  type Change,
  indexInfo,
  isFile,
  linksRepository,
  parseChanges,
} from '#domain/workspaces/changes';
import { commitTree } from '../git/commits';
import type { Git } from '../git/git';

const describe = ({ path, status }: Change) => ({
  path: asText(path),
  isNew: status === 'A',
  isDeleted: status === 'D',
});

/**
 * Commits the work with trunk's tests and tool settings in the place of its own, and names the files that this undoes.
 * Gives nothing if the work has only added tests, or left them alone.
 */
export async function commitWithTrunkTests(
  git: Git,
  { base, commit }: { base: string; commit: string },
  scratch: string,
): Promise<{ commit: string; paths: string[] } | undefined> {
  const raw = await git.bytes(['diff-tree', '-r', '-z', '--no-renames', base, commit]);
  const changes = parseChanges(raw.toString('latin1')).filter((change) => !linksRepository(change));
  const toRead = changes
    .filter((change) => needsText(describe(change)))
    .flatMap(({ before, after }) => [before, after]);
  const objects = toRead.filter(isFile).map(({ object }) => object);
  const blobs = objects.length > 0 ? await git.readBlobs(objects) : undefined;

  const [undone, paths]: [Change[], string[]] = [[], []];
  for (const change of changes) {
    const [trunk, work] = [change.before, change.after].map(({ object }) => blobs?.get(object)?.toString());
    const standing = standingOfFile(describe(change), { trunk, work });
    if (standing === undefined) continue;
    if (standing !== 'new_test') paths.push(asText(change.path));
    if (typeof standing === 'string') undone.push(change);
    else {
      const object = await git.run(['hash-object', '-w', '--stdin'], { input: standing.text });
      undone.push({ ...change, before: { mode: change.after.mode, object } });
    }
  }
  if (paths.length === 0) return undefined;

  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch, { recursive: true });
  const env = { GIT_INDEX_FILE: join(scratch, 'index') };
  await git.run(['read-tree', commit], { env });
  await git.run(['update-index', '-z', '--index-info'], { env, input: indexInfo(undone, 'before') });
  const tree = await git.run(['write-tree'], { env });
  rmSync(scratch, { recursive: true });
  return { commit: await commitTree(git, tree, [base], "The work, with trunk's tests"), paths };
}
