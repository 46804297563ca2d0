import { describe, expect, test } from '@jest/globals';
import { anEvent, anItem, NOW } from '#test/records';
import { judgeAnswer } from '../campaigns/advance';
import type { Campaign } from '../campaigns/campaign';
import { noticeOf } from '../notifications/notice';
import { timestamp } from '../time';
import { type Check, endOfLog, redChecks, type WorkflowRun } from './ci';
import type { TrunkCi } from './record';
import { concludeCi, judgeCi, makesGood, settleRedCi, type Watched, waitForCi } from './trunk-ci';

const MINUTE = 60_000;
const run = (id: number, conclusion: string | null, fields: Partial<WorkflowRun> = {}): WorkflowRun => ({
  ...{ id, conclusion, workflow_id: id, name: `w${id}`, event: 'push', branch: 'main', url: `run/${id}` },
  ...fields,
});
const PENDING: TrunkCi = {
  ...{ api: 'https://api.github.com', repo: 'acme/kiln', branch: 'main', commit: 'c1' },
  ...{ state: 'pending', requested_at: timestamp(NOW) },
};
const FAILED = judgeCi(PENDING, { runs: [run(1, 'failure')] }, NOW);

describe("trunk's CI", () => {
  test.each<[(string | null)[], number, string]>([
    [['success', 'neutral', 'cancelled', 'skipped', 'stale'], 0, 'passed'],
    [['success', null], 119, 'pending'],
    [['success', 'some new word'], 0, 'pending'],
    [['success', null], 120, 'unavailable'],
    [['failure', null], 0, 'failed'],
    [['timed_out'], 0, 'failed'],
    [['startup_failure'], 0, 'failed'],
    [['action_required'], 500, 'failed'],
    [[], 14, 'pending'],
    [['cancelled'], 15, 'no_run'],
  ])('runs that are %j after %d minutes are %s', (conclusions, minutes, state) => {
    const runs = conclusions.map((conclusion, index) => run(index, conclusion));
    const ci = judgeCi(PENDING, { runs }, NOW + minutes * MINUTE);
    expect([ci.state, ci.concluded_at === undefined]).toEqual([state, state === 'pending']);
  });

  test("another branch's run does not count, nor one that a later run has replaced", () => {
    const stateOf = (...runs: WorkflowRun[]) => judgeCi(PENDING, { runs }, NOW).state;
    expect(stateOf(run(1, 'failure', { event: 'dynamic' }), run(2, 'success'))).toBe('passed');
    expect(stateOf(run(1, 'failure', { branch: 'other' }), run(2, 'success'))).toBe('passed');
    expect(stateOf(run(2, 'success', { workflow_id: 1 }), run(1, 'failure'))).toBe('passed');
    expect(stateOf(run(2, 'skipped', { workflow_id: 1 }), run(1, 'failure'))).toBe('failed');
    expect(stateOf(run(2, 'success', { workflow_id: 1, event: 'schedule' }), run(1, 'failure'))).toBe(
      'failed',
    );
  });

  test('a GitHub that does not answer is not taken for one with no run', () => {
    const after = (minutes: number) => judgeCi(PENDING, { trouble: '502' }, NOW + minutes * MINUTE);
    expect([after(20), after(120)]).toMatchObject([
      { state: 'pending', detail: '502' },
      { state: 'unavailable', detail: '502' },
    ]);
  });

  test("someone else's commit makes it good only if what failed has passed", () => {
    const heads = [[run(1, 'success')], [run(2, 'success')], [run(1, 'success'), run(2, null)], []];
    expect(heads.map((runs) => makesGood(FAILED, runs))).toEqual([true, false, false, false]);
  });

  const landed = (id: string, fields: object = {}): Watched => ({
    ...anItem(id, { state: 'landed', ...fields }),
    ci: PENDING,
  });
  const [, opening] = concludeCi(landed('wi_1'), FAILED, [], NOW);
  const red = opening?.item as Watched;

  test('only a failure opens an item, and its owner is told once', () => {
    for (const state of ['passed', 'no_run', 'unavailable'] as const)
      expect(concludeCi(landed('wi_1'), { ...PENDING, state }, [], NOW)).toHaveLength(1);
    expect(opening?.events.flatMap((event) => noticeOf(event) ?? [])).toMatchObject([
      { type: 'failure', title: "kiln: trunk's CI is red", work_item_id: red.id },
    ]);
    const changes = concludeCi(landed('wi_2'), { ...FAILED, commit: 'c2' }, [red], NOW);
    expect(changes.map(({ item }) => [item.id, item.ci?.commit, item.ci?.follow_up])).toEqual([
      ['wi_2', 'c2', red.id],
      [red.id, 'c2', undefined],
    ]);
    expect(changes.flatMap(({ events }) => events.flatMap((event) => noticeOf(event) ?? []))).toEqual([]);
  });

  test('a commit that turns red after a later one has passed opens nothing', () => {
    expect(concludeCi(landed('wi_1', { green_since: 'c2' }), FAILED, [], NOW)).toMatchObject([
      { item: { ci: { state: 'failed', follow_up: undefined, detail: 'c2 has passed since' } } },
    ]);
  });

  test('green cancels a mend that has not begun, and leaves one that has work', () => {
    const mends = [
      anItem('waiting', { resumes: red.id }),
      anItem('running', { resumes: red.id, state: 'running', attempt: 1 }),
      anItem('kept', { resumes: red.id, state: 'preserved', disposition: { preservation_ref: 'b' } }),
    ];
    expect(settleRedCi(red, 'c2', mends, NOW).map(({ item }) => [item.id, item.state])).toEqual([
      [red.id, 'landed'],
      ['waiting', 'cancelled'],
    ]);
  });

  test('an advance waits for earlier work and for a mend, but not for work that began after it', () => {
    const pending_root = anEvent({ event_type: 'campaign_advance_requested' });
    const advance = anItem('advance', { pending_root, submitted_at: timestamp(NOW) });
    const awaited = (at?: number) => [
      { item: 'wi_1', commit: 'c1', begun_at: at ? timestamp(at) : undefined },
    ];
    expect([NOW - 1, undefined, NOW + 1].map((at) => waitForCi(advance, awaited(at), []))).toEqual([
      "waits for trunk's CI on c1",
      "waits for trunk's CI on c1",
      undefined,
    ]);
    expect(waitForCi(advance, [], [anItem('mend', { mends_ci: true })])).toContain('waits on mend');
    expect(waitForCi(anItem('task'), awaited(), [])).toBeUndefined();
  });

  test('a campaign with no cycle left asks its owner instead of completing on red', () => {
    const campaign = { name: 'c', cycles_completed: 1, budget: { max_cycles: 1 } } as Campaign;
    expect(
      judgeAnswer({ decision: 'done', reason: 'r' }, campaign, {
        results: [],
        spend: undefined,
        redCi: { p: FAILED },
      }),
    ).toEqual({
      decision: 'escalate',
      reason: "the cycle budget is spent (1 of 1), and trunk's CI is red",
    });
  });
});

describe("a pull request's CI", () => {
  const job = (name: string, conclusion: string | null, of: WorkflowRun, minutesAgo = 0): Check => ({
    ...{ name, conclusion, detail: '', run: of, job_id: 1 },
    completed_at: timestamp(NOW - minutesAgo * MINUTE),
  });
  const [red, green, going] = [run(1, 'failure'), run(2, 'success'), run(3, null)];
  const other = (name: string, conclusion: string | null): Check => ({ name, conclusion, detail: '' });

  test.each<[string, Check[], string[], string[]]>([
    ['one that stays pending hides nothing', [other('a', null), job('b', 'failure', red)], [], ['b']],
    ['an optional one does not count', [other('a', 'failure'), job('b', 'failure', red)], ['c'], []],
    ['one that may fail does not count', [job('a', 'failure', green), job('b', 'failure', going)], [], []],
    ['a required one counts before its run ends', [job('a', 'failure', going)], ['a'], ['a']],
    ['a run that never ends hides nothing for long', [job('a', 'failure', going, 11)], [], ['a']],
    [
      'a required job brings those that it sums up',
      [job('test', 'failure', red), job('all', 'failure', red), other('b', 'failure')],
      ['all'],
      ['test', 'all'],
    ],
    ['a run that cannot start counts', [{ ...other('w', 'startup_failure'), run: red }], ['a'], ['w']],
    ['one that waits for a person does not', [other('a', 'action_required')], [], []],
  ])('%s', (_rule, checks, required, names) => {
    expect(redChecks(checks, required, NOW).map(({ name }) => name)).toEqual(names);
  });
});

test('a log ends at its last error, or else at its end', () => {
  const log =
    '\uFEFF2030-01-15T12:00:00.1Z one\r\n2030-01-15T12:00:01.1Z ##[error]two\r\n2030-01-15T12:00:02.1Z tidy\r\n';
  expect([endOfLog(log, 100), endOfLog('one\n🔥b\n', 2)]).toEqual(['one\n##[error]two', 'b']);
});
