import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { FIX, TestProject } from '#test/project';

const KEY = 'sk-dummy-0123456789abcdef';
const PASSWORD = 'remote-pass-42';

test('keys, the token and passwords that programs print reach no log, event, trace or answer', async () => {
  const foundry = await TestFoundry.start({ env: { MODEL_API_KEY: KEY } });
  const token = foundry.read('token').trim();
  const blurt = `echo "key $MODEL_API_KEY token $(cat ${foundry.home}/token) https://me:$(cat other.txt)@example.test/x"`;
  const project = await TestProject.create(foundry, {
    files: { 'other.txt': PASSWORD },
    provider: { env: ['MODEL_API_KEY'] },
    execute: `${FIX}; ${blurt}; ${blurt} >&2; exit 1`,
    config: {
      repairs: 0,
      checks: [{ name: 'test', command: `${blurt}; false`, environment: ['MODEL_API_KEY'] }],
    },
  });
  const task = await foundry.cli(['task', project.name, 'Fix the app']);
  const id = /wi_\w+/.exec(task.stdout)?.[0] ?? '';
  const answers = [
    task,
    await foundry.cli(['logs', id]),
    await foundry.cli(['trace', (await foundry.item(id)).root_event_id ?? '', '--verbose']),
    await foundry.cli(['registry', 'show', token]),
  ].map(({ stdout, stderr }) => stdout + stderr);
  expect(answers.map((answer) => answer.includes('[redacted]'))).toEqual([true, true, true, true]);

  // What a process itself wrote is kept as it was, in files that only the owner can read. A spare is a checkout.
  const raw = /^(token|redis|worktrees\/.*\.slots|agent-sessions|evidence|runs\/.*\/sessions)/;
  const files = readdirSync(foundry.home, { recursive: true, encoding: 'utf8' })
    .filter((name) => !raw.test(name) && statSync(join(foundry.home, name)).isFile())
    .map((name) => readFileSync(join(foundry.home, name), 'utf8'));
  expect(files.join()).toContain('key [redacted] token [redacted] https://me:[redacted]@');
  expect([KEY, token, PASSWORD].filter((secret) => [...answers, ...files].join().includes(secret))).toEqual(
    [],
  );
});
