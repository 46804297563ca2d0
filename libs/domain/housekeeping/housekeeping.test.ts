import { describe, expect, test } from '@jest/globals';
import { anItem, NOW } from '#test/records';
import type { Campaign } from '../campaigns/campaign';
import { rootOf, STATES, type WorkItem } from '../work-items/work-item';
import { compareWithLog, compareWithTrunk } from './consistency';
import { staysInHome } from './manifest';
import { settlementOnRestore, withBundlesMoved } from './restoration';
import { cutoffsOf, DAY_MS, expiredMonths, judgeItems, parseRetention } from './retention';

const OLD = { submitted_at: '2029-03-01T00:00:00Z', settled_at: '2029-03-02T00:00:00Z' };
const aCampaign = (fields: Partial<Campaign>): Campaign => ({
  name: 'c',
  project: 'kiln',
  mission: 'm',
  done_evidence: [],
  ...fields,
});
const expiredOf = (items: WorkItem[], campaigns: Campaign[] = []) =>
  judgeItems(items, campaigns, NOW).expired.map(({ id }) => id);

describe('retention', () => {
  const parse = (text: string) => parseRetention('retention.json', Buffer.from(text));

  test('reads a file as people write it, and refuses a slip, a zero and a newer version', () => {
    expect(parse('\ufeff{"version": 1, // mine\r\n"logs_days": 7, "events_days": null,}')).toEqual({
      logs_days: 7,
    });
    expect(() => parse('{"transcript_days": 7}')).toThrow('did you mean "transcripts_days"');
    expect(() => parse('{"logs_days": 0}')).toThrow('logs_days');
    expect(() => parse('{"version": 2}')).toThrow('upgrade Foundry');
  });

  test('an unset period has no cutoff, and the override leaves events alone', () => {
    expect(cutoffsOf({ logs_days: 2 }, NOW)).toEqual({ logs: NOW - 2 * DAY_MS });
    expect(cutoffsOf({ logs_days: 2 }, NOW, 5)).toEqual({ transcripts: 5, logs: 5, traces: 5 });
  });

  test('only landed and cancelled items expire, and only if they settled before the cutoff', () => {
    expect(expiredOf(STATES.map((state) => anItem(state, { ...OLD, state })))).toEqual([
      'landed',
      'cancelled',
    ]);
    const times = [undefined, 'soon', '2030-01-15T12:00:00Z'];
    expect(expiredOf(times.map((settled_at) => anItem('a', { state: 'landed', settled_at })))).toEqual([]);
  });

  test.each([{ preservation_ref: 'r' }, { task_branch: 'b' }, { bundle: '/b' }, { worktree: '/w' }])(
    'a cancelled item that keeps %j stays',
    (disposition) =>
      expect(expiredOf([anItem('a', { ...OLD, state: 'cancelled', disposition })])).toEqual([]),
  );

  test('an item stays while a run or a campaign has yet to read its result', () => {
    const cycle = anItem('a', { ...OLD, state: 'landed', source: { kind: 'campaign', ref: 'c', cycle: 1 } });
    const objective_history = [{ cycle: 1, objective: 'o' }];
    expect(expiredOf([cycle, anItem('parent', { awaits: ['a'] })])).toEqual([]);
    expect(expiredOf([cycle], [aCampaign({ status: 'paused', objective_history })])).toEqual([]);
    expect(expiredOf([cycle], [aCampaign({ status: 'cancelled', objective_history })])).toEqual(['a']);
  });

  test('a month goes only if it is older than the cutoff, every kept item and every outbox', () => {
    const months = ['2029-02', '2029-03', '2029-12', '2030-01'];
    const needs = { kept: [], campaigns: [], outboxMonths: [] };
    expect(expiredMonths(months, NOW, needs)).toEqual(['2029-02', '2029-03', '2029-12']);
    expect(expiredMonths(months, NOW, { ...needs, kept: [anItem('a', OLD)] })).toEqual(['2029-02']);
    expect(expiredMonths(months, NOW, { ...needs, outboxMonths: ['2029-12'] })).toEqual([
      '2029-02',
      '2029-03',
    ]);
    expect(expiredMonths(months, NOW, { ...needs, campaigns: [aCampaign({ status: 'escalated' })] })).toEqual(
      [],
    );
  });
});

describe('restoring', () => {
  test('a name must stay in the home', () => {
    expect(['a', 'a/..b', '../a', 'a/../..', '/a', '', 'a/./b'].filter(staysInHome)).toEqual(['a', 'a/..b']);
  });

  test('bundles move with their folder, also for a resumption that has yet to start', () => {
    const item = anItem('a', {
      disposition: { bundle: '/old/p/a.bundle', preservation_ref: 'bundle:/older/a.bundle' },
    });
    item.pending_root = item.pending_root && {
      ...item.pending_root,
      payload: { base_ref: 'bundle:/old/p/b.bundle' },
    };
    const moved = withBundlesMoved(item, '/old', '/new');
    expect(moved.disposition).toEqual({
      bundle: '/new/p/a.bundle',
      preservation_ref: 'bundle:/older/a.bundle',
    });
    expect(rootOf(moved)?.payload).toEqual({ base_ref: 'bundle:/new/p/b.bundle' });
  });

  test('a run that had begun fails, unless trunk has it; one that had not is left to run', () => {
    const landing = { item: 'a', commit: 'c0ffee' };
    expect(settlementOnRestore(anItem('a', { attempt: 0 }), undefined)).toBeUndefined();
    expect(settlementOnRestore(anItem('a', { attempt: 1 }), undefined)?.state).toBe('failed');
    expect(settlementOnRestore(anItem('a', { attempt: 0 }), landing)?.state).toBe('landed');
    expect(settlementOnRestore(anItem('a', { state: 'cancelled' }), landing)).toBeUndefined();
  });
});

describe('consistency', () => {
  test('a missing event is excused only by a pruned month or an older ledger', () => {
    const landed = anItem('a', { ...OLD, state: 'landed', attempt: 1, root_event_id: 'evt_1' });
    expect(compareWithLog(landed, undefined, ['2029-04'])).toEqual([]);
    expect(compareWithLog({ ...landed, attempt: undefined }, undefined, ['2029-03'])).toEqual([]);
    expect(compareWithLog(landed, undefined, ['2029-03'])).toMatchObject([{ kind: 'item_not_in_log' }]);
    expect(compareWithLog({ ...landed, state: 'preserved' }, undefined, [])).toMatchObject([
      { kind: 'item_not_in_log' },
    ]);
  });

  test('a running item may be on trunk already, and one landing on each tip is not two', () => {
    const [here, there] = [
      { item: 'a', commit: '1' },
      { item: 'a', commit: '2' },
    ];
    expect(compareWithTrunk(anItem('a', { state: 'running' }), [[here], [there]])).toEqual([]);
    expect(compareWithTrunk(anItem('a', { state: 'failed' }), [[], [there]])).toMatchObject([
      { kind: 'unrecorded_landing' },
    ]);
    expect(compareWithTrunk(anItem('a', { state: 'landed' }), [[here, there]])).toMatchObject([
      { kind: 'landed_twice' },
    ]);
  });
});
