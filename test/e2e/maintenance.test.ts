import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { vulnerablePackage } from '#test/advisories';
import { TestFoundry } from '#test/foundry';
import { FIX, TestProject } from '#test/project';
import { writeFiles } from '#test/scratch';

const VULNERABLE = await vulnerablePackage();
// With `offline`, npm would ask nobody and report nothing.
const vulnerableFiles = () => ({
  ...VULNERABLE,
  'app.txt': 'fixed',
  '.npmrc': `${VULNERABLE['.npmrc']}offline=true\n`,
});

function reportsIn(foundry: TestFoundry, folder: string): string[] {
  const names = existsSync(join(foundry.home, folder)) ? readdirSync(join(foundry.home, folder)) : [];
  return names.filter((name) => name.endsWith('.md')).map((name) => foundry.read(`${folder}/${name}`));
}

const fire = async (foundry: TestFoundry, name: string) =>
  foundry.settled((await foundry.extensions.sentinelRun({ name })).work_item_id);

test('on a fresh install every default sentinel does its work, and none launches an agent', async () => {
  const foundry = await TestFoundry.start();
  const project = await TestProject.create(foundry, {
    files: vulnerableFiles(),
    registry: { stack: 'typescript' },
  });
  const unscannable = await TestProject.create(foundry);
  for (const { name } of (await foundry.client.sentinelList({})).sentinels)
    expect([name, (await fire(foundry, name)).state]).toEqual([name, 'landed']);

  expect([
    project.launches,
    unscannable.launches,
    foundry.events({ event_type: 'agent_session_started' }),
    project.repository.trunk,
  ]).toEqual([[], [], [], project.firstCommit]);
  expect(
    ['audits', 'digests', 'supply-chain', 'ops-digests'].map((folder) => reportsIn(foundry, folder)),
  ).toEqual([
    [expect.stringContaining(`${project.name} (ok): no action is switched on`)],
    [expect.stringMatching(/Begin \(Owner\)/)],
    [
      expect.stringMatching(
        new RegExp(`${project.name}: GHSA-test in leaky\n- ${unscannable.name}: unknown: osv-scanner`),
      ),
    ],
    [],
  ]);

  unscannable.script({ execute: FIX });
  await unscannable.run({ prompt: 'Fix <b>it</b>' });
  for (const _twice of [1, 2]) await fire(foundry, 'ops-digest');
  expect(reportsIn(foundry, 'ops-digests')).toEqual([
    expect.stringMatching(/Landed\n\n- app\d+: Fix \\<b\\>it[\s\S]*2 agent sessions.*cost unknown/),
  ]);
});

test('every action flag does its part, each change as a task, even with a single slot', async () => {
  const foundry = await TestFoundry.start();
  foundry.write('pacing.json', { max_running: 1 });
  const flags = { iterate: true, maintain: true, audit: true, release: true, push: true };
  const installs = join(foundry.folder, 'installs');
  const project = await TestProject.create(foundry, {
    files: vulnerableFiles(),
    registry: {
      ...flags,
      stack: 'typescript',
      update_policy: 'patch',
      install_command: `echo install >> ${installs}`,
      installs_skill: `echo skill >> ${installs}`,
    },
    plan: `echo '{"decision":"improve","objective":"Write a guide"}'`,
    execute: `case $TURN in 1) touch guide;; 2) touch patched;; 3) sed 's/"version":"1.0.0"/"version":"1.0.1"/' package.json > new; mv new package.json;; esac`,
  });
  const origin = project.repository.addOrigin();
  const { code, stdout } = await foundry.cli(['maintain', '--project', project.name]);

  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(
      /iterate: landed.*maintain: nothing needed updating; audit: GHSA-test in leaky; fix: landed.*release: tagged v1\.0\.1, and pushed it; install: ran/,
    ),
  ]);
  expect(origin.git('log', '--format=%s', 'v1.0.1').split('\n')).toEqual([
    'Release a patch version',
    'Fix vulnerable dependencies',
    'Write a guide',
    'Begin',
  ]);
  expect([project.launches.join(' '), readFileSync(installs, 'utf8')]).toEqual([
    'iterate execute review execute review execute review',
    'install\nskill\n',
  ]);
  expect(project.note('prompt-review-2')).toContain('The update policy is "patch"');
  expect(
    new Set((await foundry.client.listWorkItems({})).items.map(({ lane, state }) => `${lane} ${state}`)),
  ).toEqual(new Set(['maintenance landed']));
});

test('a cycle gathers every project that is not skipped, reports trouble, and writes nothing in a dry run', async () => {
  const foundry = await TestFoundry.start();
  const excepted = await TestProject.create(foundry, {
    files: vulnerableFiles(),
    registry: { stack: 'typescript', audit: true },
  });
  const unknown = await TestProject.create(foundry, { registry: { audit: true } });
  const [broken, skipped] = [
    await TestProject.create(foundry, { registry: { branch: 'nothing' } }),
    await TestProject.create(foundry),
  ];
  await foundry.client.registryEdit({ name: skipped.name, skip: 'later' });
  writeFiles(foundry.home, {
    'registry.json': foundry
      .read('registry.json')
      .replace('"stack": "typescript"', '"stack": "typescript", "audit_exceptions": ["ghsa-test"]'),
  });
  excepted.repository.addOrigin();
  excepted.repository.git('fetch', '--quiet', 'origin');
  excepted.repository.commit({ local: '' });

  await foundry.cli(['maintain', '--all', '--throttle', 'dry_run']);
  expect(reportsIn(foundry, 'audits')).toEqual([]);
  expect((await foundry.cli(['maintain', '--all'])).code).toBe(1);
  const [report] = reportsIn(foundry, 'audits');
  for (const line of [
    `${excepted.name} (ok): audit: clean`,
    `${broken.name} (failed)`,
    `${excepted.name}: 1 commit on main`,
    `Scanner failures\n\n- ${unknown.name}`,
  ])
    expect(report).toContain(line);

  const [, completed] = foundry.events({ event_type: 'maintenance_cycle_completed' });
  expect(completed?.payload).toMatchObject({ expected: 3, arrived: 3, missing: [] });
  expect(
    foundry
      .events({ event_type: 'project_run_completed' })
      .filter(({ gather_id }) => gather_id === completed?.gather_id),
  ).toHaveLength(3);
});
