import { beforeAll, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { TestProject } from '#test/project';

let foundry: TestFoundry;
let project: TestProject;
beforeAll(async () => {
  foundry = await TestFoundry.start();
  project = await TestProject.create(foundry);
});

test.each([
  ['--agent', 'agent_provider', 'claud', 'unknown agent provider "claud" (did you mean "claude"?)'],
  ['--base', 'base_ref', 'lost', '"lost" is nothing that'],
])(
  'the command refuses an unknown %s, and a plain Emit gives an item that fails',
  async (flag, key, name, cause) => {
    const before = await foundry.client.listWorkItems({});
    expect(await foundry.cli(['task', project.name, 'x', '--no-wait', flag, name])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(cause),
    });
    expect(await foundry.client.listWorkItems({})).toEqual(before);
    expect(await project.run({ [key]: name })).toMatchObject({
      state: 'failed',
      reason: expect.stringContaining(cause),
    });
    expect([project.launches, project.repository.branches]).toEqual([[], ['main']]);
  },
);
