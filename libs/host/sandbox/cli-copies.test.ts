import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { filesIn, scratchFolder, writeFiles } from '#test/scratch';
import { CliCopies } from './cli-copies';

const login = (refresh_token: string, more = {}) => JSON.stringify({ refresh_token, ...more });

function setUp() {
  const [owners, copies] = [scratchFolder(), scratchFolder()];
  writeFiles(owners, {
    'auth.json': login('first'),
    'account.json': '{"name":"me","servers":{"key":"invented"}}',
  });
  const cli = new CliCopies({
    hosts: [],
    variables: {},
    login: { from: join(owners, 'auth.json'), to: 'cli/auth.json' },
    settings: [{ from: join(owners, 'account.json'), to: 'cli/account.json', keys: ['name'] }],
    folders: { copies, conversations: scratchFolder() },
  });
  const read = (folder: string) => JSON.parse(readFileSync(join(folder, 'auth.json'), 'utf8'));
  return { cli, owners, copy: join(copies, 'cli'), read };
}

test('a renewed token passes both ways, and nothing else passes back', () => {
  const { cli, owners, copy, read } = setUp();
  expect(filesIn(copy)).toEqual({ 'auth.json': login('first'), 'account.json': '{"name":"me"}' });

  writeFiles(copy, { 'auth.json': login('second', { helper: './run-me' }) });
  cli.syncLogin();
  expect(read(owners)).toEqual({ refresh_token: 'second' });

  writeFiles(owners, { 'auth.json': login('third') });
  cli.syncLogin();
  expect(read(copy)).toEqual({ refresh_token: 'third' });
});

test('a link in the place of the copy is neither read nor written through', () => {
  const { cli, owners, copy, read } = setUp();
  writeFiles(owners, { 'other.json': login('other') });
  rmSync(join(copy, 'auth.json'));
  symlinkSync(join(owners, 'other.json'), join(copy, 'auth.json'));
  expect(() => cli.syncLogin()).toThrow('symlink');
  expect(read(owners)).toEqual({ refresh_token: 'first' });

  writeFiles(owners, { 'auth.json': login('second') });
  cli.syncLogin();
  expect(filesIn(owners)['other.json']).toBe(login('other'));
});
