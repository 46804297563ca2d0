import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { inCheckout, launch } from '#test/processes';
import { scratchFolder } from '#test/scratch';
import { until } from '#test/wait';
import { createFile, replaceFile } from './atomic';
import { readLines } from './lines';
import { lockFile, lockHolder, tryLockFile } from './lock';

test('a lock is never taken from a stopped holder, names it, and ends with it', async () => {
  const path = join(scratchFolder(), 'store.lock');
  const hold = `const fs = require('fs'), fd = fs.openSync(process.argv[1], 'w');
    require('fs-native-extensions').waitForLockSync(fd); fs.writeSync(fd, 'the holder'); setInterval(() => {}, 1000);`;
  const { child, finished } = launch(process.execPath, ['--input-type=commonjs', '-e', hold, path], {
    cwd: inCheckout(''),
  });
  await until('the lock is held', () => lockHolder(path));
  child.kill('SIGSTOP');
  await expect(lockFile(path, { waitMs: 50 })).rejects.toMatchObject({
    code: 'UNAVAILABLE',
    message: expect.stringContaining('the holder'),
  });
  child.kill('SIGKILL');
  await finished;
  const lock = tryLockFile(path);
  expect(lockHolder(path)).toContain(`pid ${process.pid}`);
  lock?.release();
  expect(lockHolder(path)).toBeUndefined();
});

test('a replacement goes through a symlink, and a failed one leaves no temporary file', () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'real'), 'old');
  symlinkSync('real', join(folder, 'link'));
  mkdirSync(join(folder, 'occupied/inner'), { recursive: true });
  replaceFile(join(folder, 'link'), 'new');
  expect(() => replaceFile(join(folder, 'occupied'), 'new')).toThrow();
  expect([readFileSync(join(folder, 'real'), 'utf8'), readdirSync(folder)]).toEqual([
    'new',
    ['link', 'occupied', 'real'],
  ]);
});

test('only the first creation of a file succeeds', () => {
  const path = join(scratchFolder(), 'started');
  expect([createFile(path, 'first'), createFile(path, 'second'), readFileSync(path, 'utf8')]).toEqual([
    true,
    false,
    'first',
  ]);
});

test('lines of any length read back whole, and an unfinished one waits', () => {
  const path = join(scratchFolder(), 'lines');
  const line = fc
    .tuple(fc.constantFrom('a', 'é', '😀'), fc.nat(70_000))
    .map(([text, count]) => text.repeat(count));
  fc.assert(
    fc.property(fc.array(line, { maxLength: 5 }), (lines) => {
      writeFileSync(path, `${lines.map((text) => `${text}\n`).join('')}torn`);
      expect([...readLines(path)].map(({ text }) => text)).toEqual(lines);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test('an overlong line is cut, and the next is unharmed', () => {
  const path = join(scratchFolder(), 'lines');
  writeFileSync(path, `${'x'.repeat(200_000)}\nnext`);
  expect([...readLines(path, 0, { maxLineBytes: 4, unterminated: true })]).toEqual([
    { text: 'xxxx', end: 200_001 },
    { text: 'next', end: 200_005 },
  ]);
});
