import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { anEvent, anItem, NOW } from '#test/records';
import { timestamp } from '../time';
import { LANES, type WorkItem } from '../work-items/work-item';
import { needsOf } from '../workers/needs';
import { DEFAULT_LIMITS } from './limits';
import { type PacingInput, pace } from './pace';
import { deferForFault, type ProviderHold, withProviderWait } from './provider-holds';

const plan = (items: WorkItem[], rest: Partial<PacingInput> = {}) =>
  pace({
    items,
    stateOf: (id) => items.find((item) => item.id === id)?.state,
    repositoryOf: (project) => project,
    limits: DEFAULT_LIMITS,
    paused: [],
    holds: {},
    health: {},
    recentStarts: {},
    spentToday: undefined,
    workers: [{ id: 'w', lanes: [...LANES], labels: [], concurrency: 256 }],
    needsOf: needsOf([]),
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

test("a campaign's advance waits for a mend of CI in any of its projects", () => {
  const pending_root = anEvent({ event_type: 'campaign_advance_requested', payload: { projects: ['web'] } });
  const mend = anItem('mend', { project: 'web', mends_ci: true });
  expect(reasons([anItem('advance', { pending_root }), mend]).advance).toContain('waits on mend');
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
    plan([
      anItem('a', { state: 'landed' }),
      { ...waiting, state: 'needs_decision', reason: 'waits on a, which settled preserved' },
    ]).revive,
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

test('no cap is ever exceeded, and an eligible item is never passed over', () => {
  const item = fc.record({
    project: fc.constantFrom('a', 'b', 'c', 'system'),
    lane: fc.constantFrom(...LANES),
    state: fc.constantFrom('queued', 'queued', 'queued', 'queued', 'held', 'running'),
    provider: fc.constantFrom('free', 'free', 'held'),
    submitted_at: fc.nat(5).map((second) => timestamp(second * 1000)),
    not_before: fc.constantFrom(undefined, timestamp(NOW), timestamp(NOW + 1)),
  });
  const setting = fc.record({
    max_running: fc.nat(6),
    max_per_repository: fc.integer({ min: 1, max: 3 }),
    laneCap: fc.nat(3),
    hourly: fc.integer({ min: 1, max: 3 }),
    startAges: fc.subarray([3_600_001, 3_599_999, 1]),
    paused: fc.subarray([...LANES], { maxLength: 1 }),
    spent: fc.constantFrom(0, 9, 9, 9, 10),
  });
  fc.assert(
    fc.property(
      fc.array(item, { maxLength: 14 }),
      setting,
      (fields, { laneCap, hourly, startAges, paused, spent, ...caps }) => {
        const items = fields.map((each, index) => anItem(`wi_${index + 10}`, each));
        const { start } = plan(items, {
          limits: {
            ...caps,
            daily_usd: 10,
            lanes: { campaign: { max_running: laneCap }, interactive: { starts_per_hour: hourly } },
          },
          paused,
          holds: { held: holdUntil(NOW + 1) },
          recentStarts: { interactive: startAges.map((age) => NOW - age) },
          spentToday: {
            sessions: 1,
            input_tokens: 0,
            output_tokens: 0,
            usd: spent,
            basis: 'provider_reported',
          },
        });
        const rank = (each: WorkItem) =>
          `${each.lane === 'interactive' ? 0 : 1} ${each.submitted_at} ${each.id}`;
        for (const candidate of items) {
          const ahead = start.filter((other) => rank(other) < rank(candidate));
          const running = [...items.filter(({ state }) => state === 'running'), ...ahead];
          const sharing = (others: WorkItem[], key: 'lane' | 'project') =>
            others.filter((other) => other[key] === candidate[key]).length;
          const fits =
            running.length < caps.max_running &&
            (candidate.project === 'system' || sharing(running, 'project') < caps.max_per_repository) &&
            (candidate.lane !== 'campaign' || sharing(running, 'lane') < laneCap) &&
            (candidate.lane !== 'interactive' ||
              sharing(ahead, 'lane') + startAges.filter((age) => age < 3_600_000).length < hourly);
          const eligible =
            candidate.state === 'queued' &&
            candidate.provider === 'free' &&
            candidate.not_before !== timestamp(NOW + 1) &&
            !paused.includes(candidate.lane) &&
            spent < 10;
          expect(start.some(({ id }) => id === candidate.id)).toBe(fits && eligible);
        }
      },
    ),
    { seed: 1, numRuns: 2000 },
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

  test('that keeps naming a wait of seconds is held as long as one that names none', () => {
    const fault = { kind: 'transient', message: '', retry_at: timestamp(NOW + 25_000) } as const;
    const { hold } = deferForFault({ ...running, transient_faults: 3 }, fault, undefined, NOW);
    expect(hold?.until).toBe(timestamp(NOW + 300_000));
  });

  test('after a failed probe doubles the hold', () => {
    expect(deferForFault(running, { kind: 'auth', message: '' }, holdUntil(NOW - 1), NOW).hold?.until).toBe(
      timestamp(NOW + 600_000),
    );
  });
});

describe('a held provider with fallbacks', () => {
  const fallbacksOf = (provider: string) => ({ claude: ['codex'], codex: ['metered'] })[provider] ?? [];
  const item = anItem('a', { provider: 'claude' });
  const claude = holdUntil(NOW + 900_000);
  const held = `provider claude held until ${claude.until}`;

  test('lets its work start while one is free, and wakes when the first hold ends', () => {
    expect(reasons([item], { holds: { claude }, fallbacksOf })).toEqual({ a: 'ready' });
    const codex = holdUntil(NOW + 5);
    expect(plan([item], { holds: { claude, codex }, fallbacksOf })).toMatchObject({
      reasons: new Map([['a', `${held}; its fallback codex held until ${codex.until}`]]),
      wakeAt: NOW + 5,
    });
  });

  test('starts nothing more of a project whose worker lacks the fallback, until it is time to look again', () => {
    const items = [
      withProviderWait(item, { missing: ['codex'] }, NOW),
      anItem('b', { provider: 'claude' }),
      anItem('c', { provider: 'claude', project: 'other' }),
    ];
    const waits = `${held}; its fallback codex cannot be run, see \`foundry doctor\``;
    expect(reasons(items, { holds: { claude }, fallbacksOf })).toEqual({ a: waits, b: waits, c: 'ready' });
    const { wakeAt: now } = plan(items, { holds: { claude }, fallbacksOf });
    expect([now, reasons(items, { holds: { claude }, fallbacksOf, now }).a]).toEqual([
      NOW + 300_000,
      'ready',
    ]);
  });

  test('does not count its transient faults against a fallback', () => {
    const fault = { kind: 'transient', message: '' } as const;
    const after = (faulted: string) =>
      deferForFault(
        withProviderWait({ ...item, transient_faults: 3 }, { faulted }, NOW),
        fault,
        undefined,
        NOW,
      );
    expect(after('claude').hold).toBeDefined();
    expect([after('codex').hold, after('codex').item.transient_faults]).toEqual([undefined, 1]);
  });
});

test("work that waits for its review is bound by its reviewer's hold, and not by its coder's", () => {
  const coding = anItem('a', { provider: 'claude', reviewer: 'codex' });
  const reviewing = withProviderWait({ ...coding, id: 'b', project: 'other' }, { chosen: 'codex' }, NOW);
  const started = (provider: string) =>
    plan([coding, reviewing], { holds: { [provider]: holdUntil(NOW + 1) } }).start.map(({ id }) => id);
  expect([started('codex'), started('claude')]).toEqual([['a'], ['b']]);
});
