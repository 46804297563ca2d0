// The real npm and pnpm write each lockfile, list the versions, and make the agent's moves.
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { npmRegistry } from '../support/advisories';
import type { TestFoundry } from '../support/foundry';
import { launch } from '../support/processes';
import { type ProjectOptions, TestProject } from '../support/project';
import { foundryWith } from './tools';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await foundryWith('pnpm', 'readlink');
});

const NPM_INSTALL = 'npm install --package-lock-only --no-audit --prefer-online';
const json = JSON.stringify;
const holds = (...entries: object[]) => json({ version: 1, holds: entries });
const HOLD = { package: 'held', max: '1.0', reason: 'Breaks the build', expires: '2999-01-01' };

async function lockedProject(
  install: string,
  lockfile: string,
  options: ProjectOptions,
): Promise<TestProject> {
  const project = await TestProject.create(foundry, {
    ...options,
    files: { 'app.txt': 'fixed', '.gitignore': 'node_modules\n', ...options.files },
    registry: { stack: 'typescript', maintain: true, ...options.registry },
  });
  const { repository } = project;
  const env = { PATH: join(foundry.folder, 'bin'), HOME: project.notes };
  expect(await launch('sh', ['-c', install], { cwd: repository.path, env }).finished).toMatchObject({
    code: 0,
  });
  repository.commit({ [lockfile]: repository.read(lockfile) ?? '' }, 'Lock');
  return project;
}

test('in a pnpm workspace, deps previews each package and changes nothing, and maintenance makes those moves', async () => {
  const published: Record<string, string[]> = { '@acme/kit': ['1.0.0'], young: ['0.1.0'], gone: ['1.0.0'] };
  const project = await lockedProject('pnpm install --lockfile-only', 'pnpm-lock.yaml', {
    files: {
      '.npmrc': await npmRegistry(published),
      'pnpm-workspace.yaml': 'packages: [web]\ncatalog:\n  young: ^0.1.0\n',
      'package.json': json({
        dependencies: { web: 'workspace:*', gone: '1.0.0', kit: 'npm:@acme/kit@~1.0.0' },
      }),
      'web/package.json': json({ name: 'web', devDependencies: { young: 'catalog:' } }),
    },
    execute: `echo '${json({ dependencies: { web: 'workspace:*', gone: '1.0.0', kit: 'npm:@acme/kit@^1.1.0' } })}' > package.json
pnpm install --lockfile-only`,
  });
  published['@acme/kit']?.push('1.0.1', '1.1.0', '2.0.0', '3.0.0-beta.1');
  published.young?.push('0.2.0');
  const { gone } = published;
  delete published.gone;
  const { trunk } = project.repository;

  const { code, stdout } = await foundry.cli(['deps', project.name, '--policy', 'major']);
  expect([code, stdout.slice(stdout.indexOf('PACKAGE')).replace(/ {2,}/g, '|').trim().split('\n')]).toEqual([
    0,
    [
      'PACKAGE|LOCKED|IN RANGE|NON-MAJOR|MAJOR|UNDER POLICY MAJOR',
      expect.stringMatching(/^gone\|1.0.0\|-\|-\|-\|not classified: Not Found/),
      'kit|1.0.0|1.0.1|1.1.0|2.0.0|update to 1.1.0; a task for 2.0.0',
      'young in web|0.1.0|-|-|0.2.0|a task for 0.2.0',
    ],
  ]);
  expect([project.launches, project.repository.trunk]).toEqual([[], trunk]);

  published.gone = gone ?? [];
  expect((await foundry.cli(['maintain', '--project', project.name])).stdout).toContain('maintain: landed');
  expect(project.note('prompt-execute-1').match(/^- .*\d to .*/gm)).toEqual(['- kit: 1.0.0 to 1.1.0']);
  expect(project.repository.show('main', 'pnpm-lock.yaml')).toContain('@acme/kit@1.1.0');
  await foundry.client.registryRemove({ name: project.name });
});

test('with npm, a move past a hold goes back, a suppression waits for the owner, and majors keep to their limits', async () => {
  const published = {
    apt: ['1.0.0', '2.0.0'],
    held: ['1.0.0', '1.0.1', '1.1.0'],
    leaky: ['1.0.0', '2.0.0'],
    zest: ['1.0.0', '2.0.0'],
  };
  const allowance = { cve: 'GHSA-test', reason: 'Not reachable', expires: '2999-01-01' };
  const project = await lockedProject(NPM_INSTALL, 'package-lock.json', {
    files: {
      '.npmrc': await npmRegistry(published, { leaky: '<2.0.0' }),
      'package.json': json({
        workspaces: ['web'],
        dependencies: { apt: '1.0.0', leaky: '1.0.0', zest: '1.0.0' },
      }),
      'web/package.json': json({ name: 'web', devDependencies: { held: '1.0.0' } }),
      '.dependency-holds.json': holds(HOLD),
      '.supply-chain-allow.json': json({ version: 1, allowed: [{ ...allowance, expires: '2020-01-01' }] }),
    },
    registry: { audit: true, update_policy: 'major' },
    execute: `case $TURN in
1) ${NPM_INSTALL} --workspace web held@1.1.0;;
2) git checkout main -- .; ${NPM_INSTALL} --workspace web held@1.0.1;;
3) echo '${json({ version: 1, allowed: [allowance] })}' > .supply-chain-allow.json;;
4) ${NPM_INSTALL} apt@2.0.0;;
esac`,
  });
  const { name, repository } = project;

  await foundry.cli(['maintain', '--all']);
  expect(project.launches.join(' ')).toBe('execute execute review execute execute review');
  expect(project.note('prompt-execute-1')).toContain('- held in web: 1.0.0 to 1.0.1');
  expect(project.note('prompt-execute-2')).toContain(
    'held in web went from 1.0.0 to 1.1.0, but is held at 1.0',
  );
  expect(project.note('prompt-execute-3')).toContain('- leaky: 1.0.0 to 2.0.0, which ends GHSA-test');
  expect(repository.git('log', '-3', '--format=%s')).toBe('Upgrade apt to 2.0.0\nUpdate dependencies\nLock');
  expect(project.payloads('project_run_completed').map(({ summary }) => summary)).toEqual([
    expect.stringMatching(/major of leaky: \S+ is needs_decision: .*it suppresses an advisory/),
    expect.stringMatching(
      /of apt: landed.*leaky \(\S+ is needs_decision\), zest \(a project gets 2 majors a night\)/,
    ),
  ]);

  repository.commit({ '.supply-chain-allow.json': json({ version: 1, allowed: [allowance] }) });
  expect(await foundry.cli(['maintain', '--project', name])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(
      'maintain: nothing needed updating; audit: clean; majors that wait: leaky',
    ),
  });
  expect(project.launches).toHaveLength(6);

  await foundry.client.registryEdit({ name, audit: false });
  expect(JSON.parse((await foundry.cli(['deps', name, '--json'])).stdout)).toMatchObject({
    policy: 'major',
    dependencies: [
      { name: 'apt', locked: '2.0.0', status: 'up_to_date' },
      { name: 'leaky', major_to: '2.0.0' },
      { name: 'zest', major_to: '2.0.0' },
      { name: 'held', workspace: 'web', locked: '1.0.1', newest_non_major: '1.1.0', hold: HOLD },
    ],
  });
  repository.commit({
    '.dependency-holds.json': holds({ ...HOLD, expires: undefined, expirse: '2999-01-01' }),
  });
  expect(await foundry.cli(['deps', name])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('did you mean "expires"?'),
  });
});
