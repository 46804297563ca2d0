import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { anEvent, anItem, NOW } from '#test/records';
import { timestamp } from '../time';
import { LANES, type WorkItem } from '../work-items/work-item';
import { DEFAULT_LIMITS } from './limits';
import { type PacingInput, pace } from './pace';
import { deferForFault, type ProviderHold } from './provider-holds';

const plan = (items: WorkItem[], rest: Partial<PacingInput> = {}) =>
  pace({
    items,
    stateOf: (id) => items.find((item) => item.id === id)?.state,
    repositoryOf: (project) => project,
    limits: DEFAULT_LIMITS,
    paused: [],
    holds: {},
    now: NOW,
    ...rest,
  });
const reasons = (...args: Parameters<typeof plan>) => Object.fromEntries(plan(...args).reasons);
const holdUntil = (time: number): ProviderHold => ({
  kind: 'quota',
  message: '',
  since: '',
  until: timestamp(time),
  strikes: 1,
});

test('the interactive lane goes first, a start counts at once, and a blocked item blocks no other', () => {
  const early = { submitted_at: '2030-01-01T00:00:00Z', lane: 'maintenance' } as const;
  expect(
    reasons([
      anItem('m1', { ...early, project: 'x' }),
      anItem('m2', { ...early, project: 'y' }),
      anItem('b'),
      anItem('a'),
    ]),
  ).toEqual({
    a: 'ready',
    b: 'repository busy: a',
    m1: 'ready',
    m2: 'host at capacity 2/2',
  });
});

test('an item is stranded by a dependency that did not land, and revived if it does', () => {
  const waiting = anItem('b', { depends_on: ['a'], pending_root: anEvent() });
  expect(plan([anItem('a', { state: 'preserved' }), waiting]).strand).toMatchObject([
    { reason: 'waits on a, which settled preserved' },
  ]);
  expect(
    plan([anItem('a', { state: 'landed' }), { ...waiting, state: 'needs_decision' }]).revive,
  ).toMatchObject([{ id: 'b' }]);
});

test('a held provider starts nothing until its time, and then one item tries it', () => {
  const items = ['a', 'b'].map((id) => anItem(id, { project: id, provider: 'claude' }));
  expect(plan(items, { holds: { claude: holdUntil(NOW + 1) } })).toMatchObject({
    start: [],
    wakeAt: NOW + 1,
  });
  expect(reasons(items, { holds: { claude: holdUntil(NOW) } })).toEqual({
    a: 'ready',
    b: 'provider claude held while a tries it',
  });
});

test('no cap is exceeded, and nothing that could start is left waiting', () => {
  const records = fc.array(
    fc.record({ project: fc.constantFrom('a', 'b', 'c', 'system'), lane: fc.constantFrom(...LANES) }),
    { maxLength: 12 },
  );
  fc.assert(
    fc.property(
      records,
      fc.nat(5),
      fc.integer({ min: 1, max: 3 }),
      fc.nat(3),
      (fields, max_running, max_per_repository, campaignCap) => {
        const items = fields.map((each, index) => anItem(`wi_${index}`, each));
        const { start } = plan(items, {
          limits: { max_running, max_per_repository, lanes: { campaign: { max_running: campaignCap } } },
        });
        const fits = (running: WorkItem[]) =>
          running.length <= max_running &&
          running.filter(({ lane }) => lane === 'campaign').length <= campaignCap &&
          ['a', 'b', 'c'].every(
            (name) => running.filter(({ project }) => project === name).length <= max_per_repository,
          );
        return fits(start) && items.every((item) => start.includes(item) || !fits([...start, item]));
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

describe('a provider fault', () => {
  const running = anItem('a', { state: 'running', provider: 'claude' });

  test('that is transient waits 30 s, 2 min and 5 min, and then holds the provider', () => {
    const deferrals = [0, 1, 2, 3].map((transient_faults) =>
      deferForFault({ ...running, transient_faults }, { kind: 'transient', message: '' }, undefined, NOW),
    );
    expect(
      deferrals.map(({ item, hold }) => [item.state, hold?.kind ?? Date.parse(item.not_before ?? '') - NOW]),
    ).toEqual([
      ['queued', 30_000],
      ['queued', 120_000],
      ['queued', 300_000],
      ['queued', 'quota'],
    ]);
  });

  test('with a long retry-after holds the provider at once, until then', () => {
    const retry_at = timestamp(NOW + 3_600_000);
    expect(
      deferForFault(running, { kind: 'transient', message: '', retry_at }, undefined, NOW).hold?.until,
    ).toBe(retry_at);
  });

  test('after a failed probe doubles the hold', () => {
    expect(deferForFault(running, { kind: 'auth', message: '' }, holdUntil(NOW - 1), NOW).hold?.until).toBe(
      timestamp(NOW + 600_000),
    );
  });
});
