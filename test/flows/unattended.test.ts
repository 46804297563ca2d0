import { beforeAll, expect, test } from '@jest/globals';
import { EXAMPLE_FILES } from '#domain/flows/example';
import { APPRAISE, addExample, FORGE } from '#test/flows';
import { TestFoundry } from '#test/foundry';
import { attestationOf } from '#test/owner';
import { TestProject } from '#test/project';
import { until } from '#test/wait';

const config = { checks: [{ name: 'summary', command: 'test -f GUIDES.md' }] };
let foundry: TestFoundry;

beforeAll(async () => {
  foundry = await TestFoundry.start();
});

test.each([false, true])(
  'a worker takes two cycles through a deadlock to trunk (killed in a stage: %s)',
  async (killed) => {
    const project = await TestProject.create(foundry, { execute: FORGE, plan: APPRAISE, config });
    const { repository, name } = project;
    const base = await addExample(foundry, repository);
    const { id } = await foundry.json([
      'flow',
      'run',
      'guide',
      '--goal',
      'Explain sums',
      '--project',
      name,
      '--no-wait',
    ]);
    await project.pausedAt('work');
    if (killed) process.kill(foundry.pidOf('worker'), 'SIGKILL');
    project.release('work');
    expect(await foundry.settled(id)).toMatchObject({
      state: 'needs_decision',
      reason: expect.stringMatching(/deadlocked.*What is a sum\?/),
    });
    expect(repository.trunk).toBe(base);

    const next = await foundry.json(['flow', 'feedback', id, '--approve']);
    expect(await foundry.settled(next.id)).toMatchObject({ state: 'landed' });
    expect(project.launches.join(' ')).toBe(
      'forge forge appraise appraise forge appraise appraise forge appraise',
    );
    expect(repository.git('diff', '--name-only', base, 'main').split('\n')).toEqual([
      'GUIDES.md',
      expect.stringContaining('foundry-memory/extracted/modules'),
      'foundry-memory/relations/imports.ndjson',
      'foundry-memory/relations/module.ndjson',
      'guides/sums.md',
    ]);
    const verify = () => foundry.cli(['attest', 'verify', 'main', '--project', name]);
    expect(await verify()).toMatchObject({ code: 0 });
    repository.commit({ 'guides/sums.md': '# Tampered\n' });
    repository.git('reset', '--soft', 'HEAD~');
    repository.git('commit', '-q', '--amend', '--no-edit');
    expect(await verify()).toMatchObject({ code: 1, stdout: expect.stringContaining('guides/sums.md') });
  },
);

test("a flow whose result fails the project's checks does not land", async () => {
  const project = await TestProject.create(foundry, {
    execute: `if grep -q 'The artefact: guide' "$NOTES/prompt-forge-$TURN"; then mkdir -p guides; echo '# Sums' > guides/sums.md; else echo - > GUIDES.md; fi`,
    plan: `echo '{"objections":[]}'`,
  });
  const base = await addExample(foundry, project.repository);
  const item = await project.run({ flow_run: { flow: 'guide' } });
  expect(item).toMatchObject({ state: 'preserved', reason: expect.stringContaining('test') });
  expect(project.launches.filter((role) => role === 'forge')).toHaveLength(2);
  expect(project.repository.trunk).toBe(base);
  expect(project.repository.show(item.preservation_ref, 'guides/sums.md')).toContain('# Sums');
});

async function resumed(id: string, note = '') {
  const { item } = await foundry.client.resumeWorkItem({ id, note, operator_origin: 'test' });
  return foundry.settled(item?.id ?? '');
}

test('a resumed forge inherits the failed one’s files, and a note reopens a flow that failed its checks', async () => {
  const project = await TestProject.create(foundry, {
    execute: `case $TURN in
1) mkdir guides; echo '# Sums' > guides/sums.md; exit 1 ;;
2) echo '{"summary":"Fine as it is","memory":[{"kind":"entity","type":"unknown","name":"a","value":"b"}]}' ;;
3) echo Guides > GUIDES.md ;;
*) echo Sums > GUIDES.md ;;
esac`,
    plan: `echo '{"objections":[]}'`,
    config: { checks: [{ name: 'listed', command: 'grep -q Sums GUIDES.md' }] },
  });
  await addExample(foundry, project.repository);
  const unchecked = await resumed((await project.run({ flow_run: { flow: 'guide' } })).id);
  expect(unchecked.reason).toContain('listed');
  expect(await resumed(unchecked.id, 'List the sums')).toMatchObject({ state: 'landed' });
  expect(project.note('prompt-forge-4')).toContain('List the sums');
  expect(await foundry.cli(['attest', 'verify', 'main', '--project', project.name])).toMatchObject({
    code: 0,
  });
});

test("an owner's rejection goes back to forge", async () => {
  const execute = FORGE.replace('pause work; ', '').replace(
    '*) echo',
    "4) echo '# Sums, which add' > guides/sums.md ;;\n*) echo",
  );
  const plan = APPRAISE.replace(
    '*) echo',
    `4) ID=$(grep -ho '"id":"[0-9A-Z]\\{26\\}"' "$NOTES/prompt-forge-4" | tail -1)
   echo "{\\"objections\\":[],\\"rulings\\":[{$ID,\\"state\\":\\"resolved\\"}]}" ;;\n*) echo`,
  );
  const project = await TestProject.create(foundry, { execute, plan, config });
  await addExample(foundry, project.repository);
  const { id, reason } = await project.run({ flow_run: { flow: 'guide' } });
  const disputed = /(\w{26}) \(deadlocked/.exec(reason)?.[1] ?? '';
  expect((await foundry.cli(['flow', 'feedback', id, '--add', 'More'])).stderr).toContain(disputed);
  const next = await foundry.json(['flow', 'feedback', id, '--reject', disputed, '--reason', 'Define it']);
  expect(await foundry.settled(next.id)).toMatchObject({ state: 'landed' });
  expect(project.note('prompt-forge-4')).toContain('Define it');
  expect(project.repository.show('main', 'guides/sums.md')).toContain('which add');
});

test('an item that has been answered takes no second answer', async () => {
  const execute = FORGE.replace('pause work; ', '').replace('*) echo', '*) exit 1; echo');
  const project = await TestProject.create(foundry, { execute, plan: APPRAISE, config });
  await addExample(foundry, project.repository);
  const { id } = await project.run({ flow_run: { flow: 'guide' } });
  const next = await foundry.settled((await foundry.json(['flow', 'feedback', id, '--approve'])).id);
  const launches = project.launches;
  expect(await foundry.cli(['flow', 'feedback', id, '--approve'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`went on as ${next.id}`),
  });
  expect(project.launches).toEqual(launches);
});

test('a sentinel refreshes the graph', async () => {
  const { name, repository } = await TestProject.create(foundry, { files: { 'GUIDES.md': '' }, config });
  await addExample(foundry, repository);
  const payload = JSON.stringify({ workflow: 'task', prompt: 'Refresh the graph', graph_refresh: {} });
  const emits = ['--project', name, '--event', 'execution_requested', '--payload', payload];
  await foundry.json(['sentinel', 'add', 'graph', '--cron', '0 4 * * *', ...emits]);
  await foundry.json(['sentinel', 'run', 'graph']);
  await until('the rows land', () => repository.filesAt().includes('foundry-memory/relations/module.ndjson'));
  expect(repository.show('main', 'foundry-memory/relations/module.ndjson')).toContain('src/sum.ts');
});

test('a worker refreshes the graph with no agent', async () => {
  const project = await TestProject.create(foundry, { files: { 'GUIDES.md': '' }, config });
  await addExample(foundry, project.repository);
  const on = ['--project', project.name];
  expect(await foundry.json(['graph', 'refresh', ...on])).toMatchObject({ state: 'landed' });
  expect(project.launches).toEqual([]);
  const { stdout } = await foundry.cli(['graph', 'neighbours', 'module', 'src/sum.ts', '--mermaid', ...on]);
  expect(stdout).toMatch(/src\/app\.ts[\s\S]*imports/);
  const mistyped = await foundry.cli(['graph', 'neighbours', 'module', 'src/som.ts', '--mermaid', ...on]);
  expect(mistyped.stdout).toBe('The graph has no module "src/som.ts".\n');
  expect(await foundry.cli(['graph', 'refresh', ...on])).toMatchObject({ code: 0 });
});

test('a flow waits for approval where its project requires that, and then lands with what it attested', async () => {
  const project = await TestProject.create(foundry, {
    execute: `if grep -q 'The artefact: guide' "$NOTES/prompt-forge-$TURN"; then mkdir -p guides; echo '# Sums' > guides/sums.md; else echo - > GUIDES.md; fi`,
    plan: `echo '{"objections":[]}'`,
    config,
    registry: { approval: 'required' },
  });
  await addExample(foundry, project.repository);
  const item = await project.run({ flow_run: { flow: 'guide' } });
  expect(item.land_blocked).toBe('awaiting_approval');
  const { launches } = project;
  expect((await foundry.cli(['queue', 'land', item.id])).code).toBe(0);
  expect(await attestationOf(foundry, project)).toMatchObject({ approval: {}, governance: {} });
  expect(project.launches).toEqual(launches);
});

/** The second forge waits, so that trunk can move under a flow that has done its first cycle. */
async function overtaken(
  laterForges: string,
  moved: Record<string, string>,
  files: Record<string, string> = {},
) {
  const project = await TestProject.create(foundry, {
    execute: `case $TURN in
1) mkdir guides; echo '# Sums' > guides/sums.md ;;
2) pause work; echo '- Sums' > GUIDES.md ;;
*) ${laterForges} ;;
esac`,
    plan: `echo '{"objections":[]}'`,
    config,
  });
  await addExample(foundry, project.repository, files);
  const id = await project.submit({ flow_run: { flow: 'guide' } });
  await project.pausedAt('work');
  project.repository.commit(moved);
  project.release('work');
  const { state, reason } = await foundry.settled(id);
  expect(`${state}: ${reason}`).toMatch(/^landed/);
  return { project, reason };
}

const FIRST_TIME = 'forge appraise appraise forge appraise';

test('on a newer trunk a flow lands with no further turn, validated again, and warns of an unknown key', async () => {
  const type = 'foundry/artefacts/guide/definition.md';
  const { project, reason } = await overtaken(
    'exit 1',
    { 'guides/other.md': '# Other\n' },
    { [type]: EXAMPLE_FILES[type]?.replace('name:', 'needs-approval: true\nname:') ?? '' },
  );
  expect(reason).toMatch(/warning: .*line 3.*needs-approval/);
  expect(project.launches.join(' ')).toBe(FIRST_TIME);
  expect((await attestationOf(foundry, project)).receipt.checks).toMatchObject([
    { name: 'summary' },
    { name: 'law:short-title:width (guide)', command: expect.stringContaining('guides/other.md') },
  ]);
});

test('a conflict sends only its own cycle back, and the graph is merged row by row', async () => {
  const rows = 'foundry-memory/relations/module.ndjson';
  const { project } = await overtaken("sed -i.old '/^[<=>]/d' GUIDES.md; rm GUIDES.md.old", {
    'GUIDES.md': '- Other\n',
    [rows]: '{"name":"lib/other.ts","value":"exports other"}\n',
  });
  const { repository, name } = project;
  expect(project.launches.join(' ')).toBe(`${FIRST_TIME} forge appraise`);
  expect(project.note('prompt-forge-3')).toContain('Trunk changed GUIDES.md too');
  expect(repository.show('main', 'GUIDES.md')).toBe('- Other\n- Sums');
  expect(repository.show('main', rows)).toMatch(/^.*lib\/other.*\n.*src\/app.*\n.*src\/sum.*$/);
  expect(repository.branches).toEqual([expect.stringMatching(/^archive/), 'main']);
  const verified = await foundry.cli(['attest', 'verify', 'main', '--project', name]);
  expect(verified).toMatchObject({ code: 0, stdout: expect.stringContaining('every stage of 3 cycles') });
});

test('a validator that is red on the newer trunk sends back the cycle whose file it names', async () => {
  const tool = 'foundry/tools/title-width.mjs';
  const { project } = await overtaken("echo '# Sum' > guides/sums.md", {
    [tool]: EXAMPLE_FILES[tool]?.replace('{1,50}', '{1,3}') ?? '',
  });
  expect(project.launches.join(' ')).toBe(`${FIRST_TIME} forge appraise appraise`);
  expect(project.note('prompt-forge-3')).toContain('law:short-title:width (guide) fails');
  expect(project.repository.show('main', 'guides/sums.md')).toBe('# Sum');
});
