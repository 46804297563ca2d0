import { closeSync, existsSync, openSync, readdirSync, utimesSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { settle } from '#domain/work-items/lifecycle';
import { prune } from '#operations/housekeeping/prune';
import type { WorkItem } from '#proto/foundry';
import { resolveHome } from '#stores/home';
import { rotateDaemonLog } from '#stores/housekeeping/daemon-log';
import { TestFoundry } from '#test/foundry';
import { FIX, TestProject, verdict } from '#test/project';
import { anEvent, anItem, NOW, testStores } from '#test/records';
import { scratchFolder, writeFiles } from '#test/scratch';

const filesIn = (folder: string) => (readdirSync(folder, { recursive: true }) as string[]).sort();

describe('foundry prune', () => {
  let foundry: TestFoundry;
  let project: TestProject;
  let landed: WorkItem;
  let preserved: WorkItem;
  const records = () =>
    filesIn(foundry.home).filter((name) =>
      /^(agent-sessions|runs|evidence|traces|preserved|spend|emissions)\//.test(name),
    );

  beforeAll(async () => {
    foundry = await TestFoundry.start();
    project = await TestProject.create(foundry, { execute: `${FIX}; echo my-words` });
    const other = await TestProject.create(foundry, {
      execute: `${FIX}; echo kept-words`,
      review: verdict({ verdict: 'blocked_on_decision', finding: 'Which?', options: ['a', 'b'] }),
    });
    [landed, preserved] = await Promise.all([project.run(), other.run()]);
    await foundry.cli(['emit', 'noticed', '--project', project.name, '--idempotency-key', 'k']);
  });

  test('deletes nothing without a policy, with an unreadable one, or in a dry run', async () => {
    const before = records();
    expect((await foundry.cli(['prune'])).stdout).toContain('kept for ever');
    foundry.write('retention.json', '{"logs_dais": 1}');
    expect(await foundry.cli(['prune', '--older-than', '0s'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('did you mean "logs_days"'),
    });
    foundry.write('retention.json', { version: 1, logs_days: 1, transcripts_days: 1, traces_days: 1 });
    expect((await foundry.cli(['prune'])).stdout).toBe('Nothing to prune.\n');
    expect((await foundry.cli(['prune', '--older-than', '0s', '--dry-run'])).stdout).toContain(
      'Would delete',
    );
    expect(records()).toEqual(before);
  });

  test("removes a landed item's records, keeps all of an open one's, and leaves the evidence verifiable", async () => {
    const before = records();
    expect(before.filter((name) => name.startsWith('emissions/'))).toHaveLength(1);
    const expected = await foundry.json(['prune', '--older-than', '0s', '--dry-run']);
    const report = await foundry.json(['prune', '--older-than', '0s']);
    expect(report.removed).toEqual(expected.removed);
    expect(report.removed).toMatchObject({
      transcripts: { files: 2 },
      traces: { files: 3 },
      events: { files: 0 },
    });

    const after = records();
    const matching = (names: string[], pattern: string) =>
      names.filter((name) => new RegExp(pattern).test(name));
    expect(matching(after, `${landed.id}|emissions/`)).toEqual([]);
    const untouched = `${preserved.id}|receipt.json|^spend`;
    expect(matching(after, untouched)).toEqual(matching(before, untouched));
    expect([before, after].map((names) => matching(names, '^evidence.*log$').length)).toEqual([4, 2]);

    expect((await foundry.cli(['attest', 'verify', 'main'], { cwd: project.repository.path })).code).toBe(0);
    expect((await foundry.cli(['logs', landed.id])).stdout).toContain(
      'the transcript of this session is gone',
    );
    expect((await foundry.cli(['logs', preserved.id])).stdout).toContain('kept-words');
    expect(await foundry.json(['fsck'])).toMatchObject({ ok: true, findings: [] });
  });
});

test('two prunes at once remove old months, traces and their index once between them', async () => {
  const context = testStores();
  const { home, ledger, log, traces } = context;
  const at = (day: string) => Date.parse(`${day}T00:00:00Z`);
  for (const day of ['2029-01-05', '2029-02-05', '2029-03-05']) {
    const event = anEvent({ occurred_at: `${day}T00:00:00Z` });
    await log.deliver(log.outboxFor([event]));
    await traces.save(event.id, { events: [event], block_executions: [], total_duration_ms: 0 }, at(day));
  }
  const open = anItem('wi_open', { submitted_at: '2029-02-20T00:00:00Z' });
  await ledger.update((draft) => draft.add(settle(open, { state: 'preserved', reason: 'r' }, NOW)));

  const policy = { events_days: 30, traces_days: 30 };
  const reports = await Promise.all(
    [context, testStores(home)].map((each) => prune(each, policy, { now: NOW })),
  );
  const total = (kind: 'events' | 'traces') =>
    reports.reduce((sum, { removed }) => sum + removed[kind].files, 0);
  expect([total('events'), total('traces'), reports.flatMap(({ failures }) => failures)]).toEqual([1, 3, []]);
  expect(log.months()).toEqual(['2029-02', '2029-03', '2030-01']);
  expect([filesIn(home.traces), filesIn(home.spanIndex)]).toEqual([[], []]);
});

test("removes Foundry's own stale temporary files, and nobody else's", async () => {
  const folder = scratchFolder();
  const home = resolveHome({
    FOUNDRY_HOME: join(folder, 'home'),
    FOUNDRY_REGISTRY_PATH: join(folder, 'mine.json'),
  });
  const stale = ['home/work-items.json.0123abcd.tmp', 'home/runs/a/b.0123abcd.tmp', 'mine.json.0123abcd.tmp'];
  const foreign = ['home/notes.tmp', 'home/worktrees/a/b.0123abcd.tmp', 'other.json.0123abcd.tmp'];
  const all = [...stale, ...foreign, 'home/fresh.json.0123abcd.tmp'];
  writeFiles(folder, Object.fromEntries(all.map((name) => [name, 'xy'])));
  for (const name of [...stale, ...foreign]) utimesSync(join(folder, name), 0, 0);
  expect((await prune(testStores(home), {})).removed.temporary).toEqual({ files: 3, bytes: 6 });
  expect(all.filter((name) => !existsSync(join(folder, name)))).toEqual(stale);
});

test('rotates the log under a writer that keeps it open, once for two callers', async () => {
  const foundry = await TestFoundry.prepare();
  const home = resolveHome(foundry.env);
  foundry.write('foundryd.log.1', 'oldest\n');
  const writer = openSync(home.daemonLog, 'a');
  writeSync(writer, 'first\n');
  expect(await rotateDaemonLog(home, 6)).toBe(false);
  expect(await Promise.all([rotateDaemonLog(home, 5), rotateDaemonLog(home, 5)])).toEqual([true, false]);
  writeSync(writer, 'second\n');
  closeSync(writer);
  expect([foundry.read('foundryd.log.1'), foundry.read('foundryd.log')]).toEqual(['first\n', 'second\n']);
});
