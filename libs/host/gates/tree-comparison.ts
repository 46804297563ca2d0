import { GATE_FILES } from '#domain/gates/definitions';
import type { TreeReader } from '#domain/gates/footprint';
import type { Git } from '../git/git';

/** What the footprint rules need to know of two trees or commits. Nothing is read twice. */
export function compareTrees(git: Git, before: string, after: string) {
  let paths: Promise<string[]> | undefined;
  return {
    before: readerOf(git, before),
    after: readerOf(git, after),
    changedPaths: () => (paths ??= git.changedPaths(before, after)),
  };
}

function readerOf(git: Git, revision: string): TreeReader {
  const gateFiles = git.readTexts(revision, GATE_FILES);
  const texts = new Map(GATE_FILES.map((path) => [path, gateFiles.then((files) => files[path])]));
  // They are awaited one at a time, and a failure is reported by the first.
  for (const text of texts.values()) text.catch(() => {});
  return (path) => {
    const text = texts.get(path) ?? git.readTexts(revision, [path]).then((files) => files[path]);
    texts.set(path, text);
    return text;
  };
}
