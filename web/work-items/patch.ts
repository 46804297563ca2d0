import { parsePatch } from 'diff';

/** What the page shows of each file in a patch from git, which may be cut short anywhere. */
export const filesOf = (patch: string) =>
  patch
    .split(/^(?=diff --git )/m)
    .filter(Boolean)
    .map(fileOf);

function fileOf(patch: string) {
  // Only the header is parsed. The library refuses a hunk that is cut short, and hunks are shown as they are.
  const [header = ''] = patch.split(/^(?:--- |GIT binary patch)/m, 1);
  const [{ oldFileName, newFileName, isRename, isCreate, isDelete, oldMode, newMode } = {}] =
    parsePatch(header);
  const body = /^@@ .*/ms.exec(patch)?.[0].replace(/\n$/, '').split('\n') ?? [];
  const count = (sign: string) => body.filter((line) => line.startsWith(sign)).length;
  return {
    name: newFileName?.slice('b/'.length) ?? header,
    notes: [
      oldMode && `${isDelete ? 'deleted file' : 'old'} mode ${oldMode}`,
      newMode && `new ${isCreate ? 'file ' : ''}mode ${newMode}`,
      isRename && `rename from ${oldFileName?.slice('a/'.length)}`,
      /^GIT binary patch$/m.test(patch) && 'binary',
    ].filter(Boolean),
    added: count('+'),
    removed: count('-'),
    body: body.map((text, number) => ({ text, number })),
  };
}
