import { beforeAll, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { TestMcp } from '#test/mcp';
import { TestProject } from '#test/project';

const writing = (executed: number) =>
  `printf '{"run_id":"%s","tests":{"executed":${executed},"passed":${executed},"failed":0,"skipped":1}}' "$FOUNDRY_RUN_ID" > "$FOUNDRY_TEST_REPORT"`;
const checked = (command: string) => ({
  repairs: 0,
  checks: [{ name: 'test', command, test_report: 'out/report.json' }],
});

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

test('a task lands on a sound report, without the report, through the death of its worker', async () => {
  const command = `echo "$FOUNDRY_RUN_ID" >> $NOTES/ids; $NOTES/pause work; ${writing(2)}`;
  const project = await TestProject.create(foundry, { config: checked(command) });
  const item = await project.runWhile(() => process.kill(foundry.pidOf('worker'), 'SIGKILL'));
  expect(item.state).toBe('landed');
  expect(project.note('ids')).toMatch(/^[0-9a-f]{32}\n$/);
  expect(project.repository.filesAt()).not.toContain('out/report.json');
});

test('a task whose check exits 0 without running a test does not land', async () => {
  const project = await TestProject.create(foundry, { config: checked(writing(0)) });
  expect((await project.run()).state).not.toBe('landed');
  expect(JSON.stringify(project.payloads('gate_verification_completed'))).toContain('no test passed');
});

test('in place, a check may rewrite its report, and the report of an earlier run does not count', async () => {
  const project = await TestProject.create(foundry, {
    config: checked(`[ -e $NOTES/go-idle ] || ${writing(1)}`),
    files: { 'out/report.json': '{}' },
  });
  const mcp = await TestMcp.connect(foundry, project.repository.path);
  expect(await mcp.call('run_checks')).toMatchObject({ passed: true });
  project.release('idle');
  const again = await mcp.call('run_checks');
  expect([again.passed, JSON.stringify(again)]).toEqual([false, expect.stringContaining('from another run')]);
});
