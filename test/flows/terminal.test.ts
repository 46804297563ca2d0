import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { EXAMPLE_FILES } from '#domain/flows/example';
import { HostedFlow } from '#test/flows';
import { TestFoundry } from '#test/foundry';
import { TestMcp } from '#test/mcp';
import { TestRepository } from '#test/repository';

let foundry: TestFoundry;

beforeAll(async () => {
  foundry = await TestFoundry.prepare();
});

test('a mistyped key is named with its file, its line and the nearest key', async () => {
  const cycle = 'foundry/cycles/write-guide.md';
  const { repository } = await HostedFlow.create(foundry, {
    [cycle]: EXAMPLE_FILES[cycle]?.replace('targets', 'tragets') ?? '',
  });
  expect(await foundry.cli(['flow', 'check', '--project', repository.path])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/write-guide\.md, line 5.*tragets.*targets/),
  });
});

test.each(['utf8', 'utf16le'] as const)(
  'the config reads the same in %s with a BOM and CRLF',
  async (encoding) => {
    const flow = await HostedFlow.create(foundry);
    const read = async () => [
      await foundry.json(['flow', 'show', 'guide', '--project', flow.repository.path]),
      await flow.call('config_laws', { typeId: 'guide' }),
      await flow.call('memory_validate'),
    ];
    const clean = await read();
    for (const file of Object.keys(EXAMPLE_FILES).filter((each) => each.endsWith('.md'))) {
      const path = join(flow.repository.path, file);
      writeFileSync(path, `\uFEFF${readFileSync(path, 'utf8').replaceAll('\n', '\r\n')}`, encoding);
    }
    expect(await read()).toEqual(clean);
  },
);

test('connect installs the flow skills, and every tool that they name exists', async () => {
  const { repository, mcp } = await HostedFlow.create(foundry);
  await foundry.json(['connect', 'claude', '--apply', '--project', repository.path]);
  const skills = repository.git('ls-files', '--others', '.claude/skills').split('\n');
  expect(skills).toContain('.claude/skills/foundry-orchestrate/SKILL.md');
  const named = skills.flatMap((file) => repository.read(file)?.match(/(?<=`)foundry_[a-z_]+(?=`)/g) ?? []);
  expect((await mcp.client.listTools()).tools.map(({ name }) => name)).toEqual(expect.arrayContaining(named));
  await foundry.json(['connect', 'claude', '--apply', '--tools', 'memory', '--project', repository.path]);
  expect(repository.git('ls-files', '--others', '.claude/skills')).not.toContain('foundry-orchestrate');
});

test('the skill for writing a flow comes before any flow, and its calls make one that asks its owner', async () => {
  const repository = TestRepository.create(join(foundry.folder, 'first'));
  const here = (...words: string[]) => foundry.cli([...words, '--project', repository.path]);
  await here('connect', 'claude', '--apply');
  const skill = repository.read('.claude/skills/foundry-write-flow/SKILL.md') ?? '';
  await here('flow', 'init');
  await here('connect', 'claude', '--apply');
  repository.git('add', '--all');
  repository.git('commit', '-qm', 'Add the example');
  const mcp = await TestMcp.connect(foundry, repository.path);
  const call = async (tool: string, args: object = {}) => (await mcp.attempt(`foundry_${tool}`, args)).result;
  for (const [, tool = '', args = ''] of skill.matchAll(/^foundry_(\w+) (.*)$/gm))
    expect(await call(tool, JSON.parse(args))).toMatchObject({ ok: true });
  const body = `It has a title.\n\n${/```yaml\n([^`]*)/.exec(skill)?.[1]}`;
  expect(await call('config_edit_law', { id: 'says-what-to-do', body })).toMatchObject({ ok: true });
  expect((await here('flow', 'check')).stdout).toMatch(/^Sound: 2 flows/);
  expect(await call('git_finish', { message: 'Add release notes', confirm: true })).toMatchObject({
    ok: true,
  });

  await call('git_branch', { kind: 'work', flowId: 'release', description: 'one' });
  await call('workfile_create', { flow: 'release', cycle: 'write-note', goal: 'Note 1.0' });
  await call('orchestrate');
  expect((await call('workfile_get')).stages.join(' ')).toMatch(
    /^forge.* quench.* appraise.* human-appraise/,
  );
});

test('an unknown key fails nothing, and the check and the tools warn of it', async () => {
  const cycle = 'foundry/cycles/summarise.md';
  const body = EXAMPLE_FILES[cycle]?.replace('inputs:', 'require-human-approval: true\ninputs:') ?? '';
  const flow = await HostedFlow.create(foundry, { [cycle]: body });
  const warning = expect.stringMatching(/summarise\.md, line 5.*require-human-approval.*human-appraise/);
  expect(await foundry.cli(['flow', 'check', '--project', flow.repository.path])).toMatchObject({
    code: 0,
    stdout: warning,
  });
  await flow.call('git_branch', { kind: 'work', flowId: 'guide', description: 'Sums' });
  const answers = [
    await flow.call('config_validate_cycle', { name: 'summarise', body }),
    (await flow.call('config_appraisers'))[0],
    await flow.cycle('write-guide'),
    await flow.call('orchestrate'),
  ];
  expect(answers.map(({ warnings }) => warnings)).toEqual(Array(4).fill([warning]));
});
