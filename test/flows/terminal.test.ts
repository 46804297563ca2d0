import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { EXAMPLE_FILES } from '#domain/flows/example';
import { HostedFlow } from '#test/flows';
import { TestFoundry } from '#test/foundry';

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
