import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { anEvent, NOW } from '#test/records';
import { FoundryError } from '../errors';
import { pace } from '../pacing/pace';
import { deferForFault } from '../pacing/provider-holds';
import { admit } from './admission';
import { type ItemChange, requeue, settle, start } from './lifecycle';
import { lineageOf, openLineage } from './lineage';
import { cancel, hold, release } from './owner-actions';
import { supersede } from './reconciliation';
import { reopen, whyItStaysClosed } from './reopening';
import { resume } from './successors';
import {
  isRunning,
  isSettled,
  isTerminal,
  isWaiting,
  rootOf,
  type WorkItem,
  type WorkState,
} from './work-item';

/** Every move that the manual allows, written out apart from the code under test. */
const ALLOWED: Record<WorkState | 'new', WorkState[]> = {
  new: ['queued'],
  submitted: [],
  queued: ['running', 'held', 'cancelled', 'needs_decision'],
  held: ['queued', 'cancelled'],
  running: ['landed', 'preserved', 'needs_decision', 'failed', 'queued'],
  preserved: ['landed', 'cancelled'],
  failed: ['landed', 'cancelled'],
  needs_decision: ['landed', 'cancelled', 'queued'],
  landed: [],
  // Only by its owner's reopening.
  cancelled: ['queued', 'held', 'preserved', 'needs_decision', 'failed'],
};

const MOVES = [
  'submit',
  'submitAfter',
  'tick',
  'tick',
  'tick',
  'landed',
  'preserved',
  'needs_decision',
  'failed',
  'fault',
  'close',
  'cancel',
  'hold',
  'release',
  'resume',
  'reopen',
] as const;

class World {
  readonly items = new Map<string, WorkItem>();
  readonly seen = new Set<string>();
  readonly beforeClosing = new Map<string, WorkItem>();
  now = NOW;

  get all(): WorkItem[] {
    return [...this.items.values()];
  }

  plan() {
    const limits = { max_running: 3, max_per_repository: 3, lanes: {} };
    const surroundings = {
      repositoryOf: String,
      limits,
      paused: [],
      holds: {},
      health: {},
      recentStarts: {},
      spentToday: undefined,
    };
    return pace({
      ...surroundings,
      workers: [{ id: 'w', lanes: ['interactive'], labels: [], concurrency: 256 }],
      needsOf: () => ({ lane: 'interactive', labels: [] }),
      items: this.all,
      stateOf: (id) => this.items.get(id)?.state,
      now: this.now,
    });
  }

  apply({ item, events }: ItemChange): void {
    const before = this.items.get(item.id);
    expect(ALLOWED[before?.state ?? 'new']).toContain(item.state);
    this.seen.add(`${before?.state ?? 'new'}>${item.state}`);
    expect(events.filter(({ event_type }) => event_type.startsWith('work_item_'))).toMatchObject([
      { payload: { item_id: item.id, state: item.state } },
    ]);
    if (before && item.state === 'cancelled') this.beforeClosing.set(item.id, before);
    if (before?.state === 'cancelled') {
      expect(events).toMatchObject([{ event_type: 'work_item_reopened' }]);
      expect(item).toEqual({ ...this.beforeClosing.get(item.id), operator_action: item.operator_action });
    }
    expect(item.settled_at !== undefined).toBe(isSettled(item));
    if (isWaiting(item) || isRunning(item)) expect(rootOf(item)).toBeDefined();
    if (isRunning(item))
      expect(item.depends_on?.filter((id) => this.items.get(id)?.state !== 'landed') ?? []).toEqual([]);
    if (before)
      expect(item).toMatchObject({
        objective: before.objective,
        origin: before.origin,
        trace_id: before.trace_id,
        submitted_at: before.submitted_at,
      });
    this.items.set(item.id, item);
  }

  move(move: (typeof MOVES)[number], pick: number): void {
    this.now += 400_000;
    const { now } = this;
    const item = this.all
      .filter((each) => pick % 5 === 0 || isTerminal(each) === (move === 'reopen'))
      .at(-1 - (pick % 3));
    if (move === 'submit' || move === 'submitAfter') {
      const payload = { prompt: 'x', depends_on: move === 'submitAfter' && item ? [item.id] : [] };
      this.apply(
        admit(anEvent({ id: `evt_${now}`, event_type: 'execution_requested', payload }), () => 'claude', now),
      );
    } else if (move === 'tick') {
      const plan = this.plan();
      for (const each of plan.revive) this.apply(requeue(each, 'ready', now));
      for (const each of plan.strand)
        this.apply(settle(each.item, { state: 'needs_decision', reason: each.reason }, now));
      for (const each of plan.start) this.apply(start(each, now));
    } else if (item) this.act(move, item);
  }

  private act(
    move: Exclude<(typeof MOVES)[number], 'submit' | 'submitAfter' | 'tick'>,
    item: WorkItem,
  ): void {
    const { now } = this;
    if (move === 'close' || move === 'cancel') this.apply(cancel(move, item, 'why', 'owner', now));
    else if (move === 'hold') this.apply(hold(item, 'owner', now));
    else if (move === 'reopen') {
      const others = this.all.filter((other) => other !== item);
      if (!whyItStaysClosed(item, { others, campaigns: [], get: (id) => this.items.get(id) }))
        this.apply(reopen(item, 'owner', now));
    } else if (move === 'release')
      this.apply(
        release(item, 'owner', { stateOf: (id) => this.items.get(id)?.state, reasonFor: () => 'ready' }, now),
      );
    else if (move === 'resume')
      this.apply(
        resume(
          { item, lineage: lineageOf(item, this.all, (id) => this.items.get(id)), attempts: [] },
          { origin: 'owner', ref: 'kept', note: '', depends_on: [], not_before: '' },
          () => 'claude',
          now,
        ),
      );
    else if (isRunning(item) && move === 'fault')
      this.apply(deferForFault(item, { kind: 'transient', message: '' }, undefined, now));
    else if (isRunning(item) && move !== 'fault') {
      const lineage = move === 'landed' ? openLineage(item, this.all, (id) => this.items.get(id)) : [];
      for (const earlier of lineage) this.apply(supersede(earlier, 'commit', 'landed', now));
      this.apply(settle(item, { state: move, reason: 'why', disposition: { verdict: 'any' } }, now));
    }
  }
}

test('no run of commands makes a forbidden move, and each change has its one event', () => {
  const seen = new Set<string>();
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.constantFrom(...MOVES), fc.nat(14)), { minLength: 40, maxLength: 120 }),
      (moves) => {
        const world = new World();
        for (const [move, pick] of moves) {
          try {
            world.move(move, pick);
          } catch (error) {
            if (!(error instanceof FoundryError && error.code === 'FAILED_PRECONDITION')) throw error;
          }
          const underWay = world.all
            .filter((item) => item.resumes && !isSettled(item) && item.depends_on === undefined)
            .map(({ resumes }) => resumes);
          expect(new Set(underWay).size).toBe(underWay.length);
        }
        for (const transition of world.seen) seen.add(transition);
      },
    ),
    { seed: 1, numRuns: 600 },
  );
  // A property that never reached a move would say nothing about it.
  expect([...seen].sort()).toEqual(
    Object.entries(ALLOWED)
      .flatMap(([from, targets]) => targets.map((to) => `${from}>${to}`))
      .sort(),
  );
});
