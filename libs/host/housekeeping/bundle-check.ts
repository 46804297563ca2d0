import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { sizeOf } from '#stores/files/atomic';
import { readLines, readRange } from '#stores/files/lines';
import type { Git } from '../git/git';

/**
 * Whether a bundle is whole, and the repository has the commits that it builds on. `git bundle verify` does not
 * notice a truncated pack, and can fail on a sound bundle while other work changes the repository's refs.
 */
export async function isBundleUsable(git: Git, path: string): Promise<boolean> {
  const header: string[] = [];
  let packStart = 0;
  for (const { text, end } of readLines(path, 0, { maxLineBytes: 4096 })) {
    if (header.length === 0 && !/^# v[23] git bundle$/.test(text)) return false;
    packStart = end;
    if (text === '') break;
    header.push(text);
  }
  const [algorithm, digestBytes] = header.includes('@object-format=sha256') ? ['sha256', 32] : ['sha1', 20];
  const packEnd = sizeOf(path) - digestBytes;
  if (packEnd <= packStart) return false;
  const hash = createHash(algorithm);
  for await (const chunk of createReadStream(path, { start: packStart, end: packEnd - 1 }))
    hash.update(chunk);
  if (!hash.digest().equals(readRange(path, packEnd, packEnd + digestBytes))) return false;
  const prerequisites = header.flatMap((line) => /^-(\w+)/.exec(line)?.[1] ?? []);
  return (await Promise.all(prerequisites.map((commit) => git.commitOf(commit)))).every(Boolean);
}
