import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { anEvent, anItem, NOW } from '#test/records';
import { DEFAULT_LIMITS } from '../pacing/limits';
import { type PacingInput, pace } from '../pacing/pace';
import { isSuspect, killsItsWorker } from '../runs/crashes';
import type { JournalEntry } from '../runs/journal';
import { RunHistory } from '../runs/run-history';
import { LANES, type WorkItem } from '../work-items/work-item';
import type { Worker } from './fleet';
import { needsOf } from './needs';

const aWorker = (id: string, fields: Partial<Worker> = {}): Worker => ({
  id,
  lanes: [...LANES],
  labels: [],
  concurrency: 1,
  ...fields,
});

const plan = (items: WorkItem[], workers: Worker[], rest: Partial<PacingInput> = {}) =>
  pace({
    items,
    workers,
    needsOf: needsOf([]),
    stateOf: () => undefined,
    repositoryOf: (project) => project,
    limits: { ...DEFAULT_LIMITS, max_running: 100, max_per_repository: 100 },
    paused: [],
    holds: {},
    health: {},
    recentStarts: {},
    spentToday: undefined,
    now: NOW,
    ...rest,
  });

test('a worker with labels is left for the item that needs them', () => {
  const { start } = plan(
    [anItem('a'), anItem('b', { labels: ['gpu'] })],
    [aWorker('1', { labels: ['gpu'] }), aWorker('2')],
  );
  expect(start.map(({ worker }) => worker)).toEqual(['2', '1']);
});

test('new work does not take the room that a takeover needs', () => {
  const items = [anItem('lost', { state: 'running', worker: 'gone' }), anItem('new')];
  expect(plan(items, [aWorker('1')]).reasons.get('new')).toBe('workers at capacity 1/1');
});

test('no item is given to a worker that lacks its lane, its labels or room', () => {
  const labels = fc.subarray(['a', 'b']);
  const offers = fc.array(
    fc.record({ lanes: fc.subarray([...LANES]), labels, concurrency: fc.integer({ min: 1, max: 3 }) }),
  );
  fc.assert(
    fc.property(
      offers,
      fc.array(fc.record({ lane: fc.constantFrom(...LANES), labels })),
      (offered, wanted) => {
        const workers = offered.map((offer, index) => aWorker(`w${index}`, offer));
        const { start } = plan(
          wanted.map((needs, index) => anItem(`i${index}`, needs)),
          workers,
        );
        for (const worker of workers) {
          const given = start.filter((item) => item.worker === worker.id);
          expect(given.length).toBeLessThanOrEqual(worker.concurrency);
          expect(worker.lanes).toEqual(expect.arrayContaining(given.map(({ lane }) => lane)));
          expect(worker.labels).toEqual(expect.arrayContaining(given.flatMap((item) => item.labels)));
        }
      },
    ),
  );
});

test('a full worker gets a lost run only when no other has room, and a living worker keeps its own', () => {
  const items = ['full', 'gone'].map((worker) => anItem(`on-${worker}`, { state: 'running', worker }));
  const reassigned = (...workers: Worker[]) =>
    plan(items, workers).reassign.map(({ item, worker }) => `${item.id} to ${worker}`);
  expect(reassigned(aWorker('full'))).toEqual(['on-gone to full']);
  expect(reassigned(aWorker('full'), aWorker('roomy'))).toEqual(['on-gone to roomy']);
  expect(reassigned(aWorker('full', { lanes: ['campaign'] }))).toEqual([]);
});

test('low disk holds new work back, but not a run under way or work on the system', () => {
  const items = [anItem('new'), anItem('begun', { attempt: 1 }), anItem('digest', { project: 'system' })];
  const { reasons } = plan(items, [aWorker('1', { concurrency: 9 })], { lowDisk: 'make room' });
  expect(Object.fromEntries(reasons)).toEqual({
    new: 'low disk: make room',
    begun: 'ready',
    digest: 'ready',
  });
});

test('only workers that were lost since the last progress count against a run', () => {
  const crashesAfter = (times: number, ...afterClaim: JournalEntry[]) => {
    const history = new RunHistory(anEvent());
    for (let epoch = 0; epoch <= times; epoch++) {
      history.apply({ type: 'claim', version: 1, epoch, worker: `w${epoch}`, at: '' });
      for (const entry of afterClaim) history.apply(entry);
    }
    return history.crashes;
  };
  expect([7, 8].map((times) => killsItsWorker(crashesAfter(times)))).toEqual([false, true]);
  expect([19, 20].map((times) => killsItsWorker(crashesAfter(times, { type: 'survived' })))).toEqual([
    false,
    true,
  ]);
  expect(isSuspect(crashesAfter(50, { type: 'released' }))).toBe(false);
  expect(isSuspect(crashesAfter(50, { type: 'step', key: 'k', value: 1 }))).toBe(false);
});
