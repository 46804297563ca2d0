import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { TestRepository } from '#test/repository';
import { scratchFolder } from '#test/scratch';
import { Git } from './git';
import { commitOfRef } from './ref-lookup';

const MAIN = 'refs/heads/main';
const create = (path: string, text = 'one') => TestRepository.create(path, { 'app.txt': text });

test('each answer is the ref as it is now: moved, packed or deleted', async () => {
  const repository = create(join(scratchFolder(), 'kiln'));
  const git = new Git(repository.path);
  const first = repository.trunk;
  repository.git('branch', 'side');
  const ask = () => Promise.all([MAIN, 'refs/heads/side'].map((ref) => commitOfRef(git, ref)));
  expect(await ask()).toEqual([first, first]);

  const second = repository.commit({ 'app.txt': 'two' });
  repository.git('gc', '--quiet');
  expect(await ask()).toEqual([second, first]);

  repository.git('branch', '--delete', 'side');
  expect(await ask()).toEqual([second, undefined]);
});

test('a checkout that has been moved away no longer answers for its path', async () => {
  const path = join(scratchFolder(), 'kiln');
  const git = new Git(path);
  const { trunk } = create(path);
  expect(await commitOfRef(git, MAIN)).toBe(trunk);

  renameSync(path, `${path}-moved`);
  await expect(commitOfRef(git, MAIN)).rejects.toThrow('is not a folder');
  const other = create(path, 'other');
  expect(await commitOfRef(git, MAIN)).toBe(other.trunk);
});
