import { setImmediate as yieldToOthers } from 'node:timers/promises';
import picomatch from 'picomatch';
import { hasCode } from '#domain/errors';
import type { GateConfig } from '#domain/gates/gate';
import { addsMarkers, type ChangedFile, oversized } from '#domain/tasks/content';
import type { Unfit } from '#domain/tasks/work';
import { isFile, parseChanges } from '#domain/workspaces/changes';
import type { Git } from '../git/git';
import type { Place } from '../processes/place';
import { findSecrets } from './secret-scanner';

/** A larger file is data, and is not read. */
const LARGEST_READ_BYTES = 8 * 1024 * 1024;
const LFS_POINTER = 'version https://git-lfs.github.com/spec/';
const BATCH_BYTES = 32 * 1024 * 1024;

interface Edit extends ChangedFile {
  object: string;
  objectBefore?: string;
}

/** What the difference between two commits holds that may not land. Approved work is only searched for secrets. */
export async function findUnfit(
  git: Git,
  range: { base: string; commit: string },
  config: GateConfig,
  { isApproved, place }: { isApproved: boolean; place: Place },
): Promise<Unfit[]> {
  const edits = await editsBetween(git, range);
  const tooMuch = isApproved ? [] : oversized(edits, config);
  if (tooMuch.length > 0) return tooMuch;
  const isAllowed = picomatch(
    (config.allow_secrets ?? []).flatMap((path) => [path, `${path}/**`]),
    { dot: true },
  );
  const unfit: Unfit[] = [];
  for (const batch of batchesOf(edits.filter(({ bytes }) => bytes <= LARGEST_READ_BYTES))) {
    const earlier = batch.filter(({ bytesBefore = 0 }) => bytesBefore <= LARGEST_READ_BYTES);
    const blobs = await git.readBlobs([
      ...batch.map(({ object }) => object),
      ...earlier.flatMap(({ objectBefore }) => objectBefore ?? []),
    ]);
    for (const { path, object, objectBefore = '' } of batch) {
      const [before = '', stored = ''] = [objectBefore, object].map((each) => blobs.get(each)?.toString());
      const after = stored.startsWith(LFS_POINTER) ? await largeFileText(place, path) : stored;
      if (after.includes('\0')) continue;
      if (!isApproved && addsMarkers(before, after))
        unfit.push({ kind: 'markers', what: `conflict markers in ${path}` });
      for (const { rule, text, line } of isAllowed(path) ? [] : await findSecrets(after, path))
        if (!before.includes(text))
          unfit.push({ kind: 'secret', what: `a secret (${rule}) at ${path}:${line}` });
      await yieldToOthers();
    }
  }
  return unfit;
}

/** A commit holds only a pointer, and the file itself is pushed beside it. */
async function largeFileText(place: Place, path: string): Promise<string> {
  try {
    return (await place.readFile(path, LARGEST_READ_BYTES)).toString();
  } catch (error) {
    if (hasCode(error, 'NOT_FOUND', 'INVALID_ARGUMENT')) return '';
    throw error;
  }
}

/** The files that are new or have other content. One that was moved is compared with what it was. */
async function editsBetween(git: Git, { base, commit }: { base: string; commit: string }): Promise<Edit[]> {
  const raw = await git.run(['diff-tree', '-r', '-z', '--find-renames', base, commit]);
  const changes = parseChanges(raw.replace(/ R\d+\0[^\0]+\0/g, ' M\0')).filter(
    ({ before, after }) => isFile(after) && before.object !== after.object,
  );
  const objects = changes.flatMap(({ before, after }) =>
    isFile(before) ? [before.object, after.object] : after.object,
  );
  const input = objects.map((object) => `${object}\n`).join('');
  const sizes =
    objects.length > 0 ? await git.lines(['cat-file', '--batch-check=%(objectsize)'], { input }) : [];
  const bytesOf = new Map(objects.map((object, index) => [object, Number(sizes[index])]));
  return changes.map(({ path, before, after }) => ({
    path,
    object: after.object,
    bytes: bytesOf.get(after.object) ?? 0,
    ...(isFile(before) && { objectBefore: before.object, bytesBefore: bytesOf.get(before.object) }),
  }));
}

function* batchesOf(edits: readonly Edit[]): Generator<Edit[]> {
  let [batch, bytes] = [[] as Edit[], 0];
  for (const edit of edits) {
    batch.push(edit);
    bytes += edit.bytes + (edit.bytesBefore ?? 0);
    if (bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
