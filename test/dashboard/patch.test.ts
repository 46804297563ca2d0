import { expect, test } from '@jest/globals';
import { TestRepository } from '#test/repository';
import { scratchFolder, writeFiles } from '#test/scratch';
import { filesOf } from '../../web/work-items/patch';

function patchOfEveryKind(): string {
  const repository = TestRepository.create(`${scratchFolder()}/repository`, {
    edited: 'heading\n1\n2\n3\n4\n-- old\n',
    gone: 'gone\n',
    mode: 'mode\n',
    'é old': 'moved\n',
  });
  repository.git('mv', 'é old', 'é "new"');
  repository.git('rm', 'gone');
  writeFiles(repository.path, {
    edited: 'heading\n1\n2\n3\n4\n++ new',
    empty: '',
    'x b/ü.bin': Buffer.from([0, 1]),
    'x b/y.bin': Buffer.from([0, 2]),
  });
  repository.git('add', '--all');
  repository.git('update-index', '--chmod=+x', 'mode');
  return `${repository.git('diff', '--cached', '--find-renames', '--binary')}\n`;
}

test('each file has its name, its notes and its hunks as git wrote them', () => {
  const files = filesOf(patchOfEveryKind());
  expect(files.map(({ name, added, removed, notes }) => [name, added, removed, ...notes])).toEqual([
    ['edited', 1, 1],
    ['empty', 0, 0, 'new file mode 100644'],
    ['gone', 0, 1, 'deleted file mode 100644'],
    ['mode', 0, 0, 'old mode 100644', 'new mode 100755'],
    ['x b/y.bin', 0, 0, 'new file mode 100644', 'binary'],
    ['x b/ü.bin', 0, 0, 'new file mode 100644', 'binary'],
    ['é "new"', 0, 0, 'rename from é old'],
  ]);
  expect(files[0]?.body.map(({ text }) => text).join('\n')).toBe(
    '@@ -3,4 +3,4 @@ heading\n 2\n 3\n 4\n--- old\n+++ new\n\\ No newline at end of file',
  );
});

test('a patch that is cut anywhere shows every file that it reaches', () => {
  const patch = patchOfEveryKind();
  for (let length = 'diff --git '.length; length < patch.length; length++) {
    const cut = patch.slice(0, length);
    expect(filesOf(cut)).toHaveLength(cut.split('diff --git ').length - 1);
  }
  expect(filesOf(patch.slice(0, patch.indexOf('+++ new')))).toMatchObject([{ name: 'edited', removed: 1 }]);
});
