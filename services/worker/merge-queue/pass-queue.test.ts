// The real queue, in a world of made-up commits where a seed decides who moves next.
import { expect, test } from '@jest/globals';
import { failedRequired, type GateResult } from '#domain/gates/gate';
import type { Receipt } from '#domain/receipts/receipt';
import type { Landing } from '#domain/tasks/result';
import type { TaskWork } from '#domain/tasks/work';
import type { WorkItem } from '#domain/work-items/work-item';
import { Stopped } from '#host/processes/supervision';
import type { Step } from '#operations/engine/step';
import { type LedgerDraft, LedgerState } from '#stores/work-items/ledger-state';
import type { Segments } from '#stores/work-items/segments';
import { anItem } from '#test/records';
import { seeded } from '#test/seeded';
import type { ItemRun } from '../engine/item-run';
import { type Change, passQueue } from './pass-queue';
import { QueueEntry } from './queue-entry';

const [AT_ONCE, ITEMS, MOST_MOVES] = [6, 24, 200_000];

/** Each path's content. A tree is red if it has both `a` and `b` of one pair. */
type Files = Record<string, string>;

const treeOf = (files: Files) => JSON.stringify(Object.entries(files).sort());
const isRed = (files: Files) =>
  Object.keys(files).some((path) => /^a\d/.test(path) && `b${path.slice(1)}` in files);

class World {
  readonly ledger = new LedgerState(new Map(), [], {}, {}, {}, {} as Segments);
  readonly commits = new Map<string, Files>();
  readonly greenTrees = new Set<string>();
  readonly seen = { landed: 0, conflicts: 0, blamed: 0, stopped: 0, busy: 0, mostChecks: 0 };
  readonly stops = new Set<string>();
  trunk = this.commit({});
  checks = 0;
  private readonly sleepers: (() => void)[] = [];

  constructor(readonly random: () => number) {}

  commit(files: Files): string {
    this.commits.set(`c${this.commits.size}`, files);
    return `c${this.commits.size - 1}`;
  }

  files = (commit: string) => this.commits.get(commit) ?? {};

  async pass(moves = 1): Promise<void> {
    for (let move = 0; move < moves; move++) await new Promise<void>((wake) => this.sleepers.push(wake));
  }

  /** Wakes one sleeper at a time, until none is left. */
  async run(between: () => void): Promise<void> {
    for (let moves = 0; moves < MOST_MOVES; moves++) {
      for (let tick = 0; tick < 40; tick++) await undefined;
      if (this.sleepers.length === 0) return;
      between();
      this.sleepers.splice(Math.floor(this.random() * this.sleepers.length), 1)[0]?.();
    }
    throw new Error('an item starves');
  }
}

function runOf(world: World, item: WorkItem): ItemRun {
  const { ledger } = world;
  const updateItem = async <T>(change: (draft: LedgerDraft, current: WorkItem) => T) => {
    await world.pass();
    return change(ledger, ledger.get(item.id) ?? item);
  };
  const context = {
    ledger: { read: <T>(look: (view: LedgerDraft) => T) => look(ledger) },
    registry: { list: () => [] },
    settings: { limits: () => ({ max_per_repository: AT_ONCE }) },
    workerMonitor: { workers: () => [{ id: 'worker', lanes: ['interactive'], labels: [] }] },
  };
  async function waitFor<T>(look: () => T | undefined | false): Promise<T> {
    for (; ; await world.pass()) {
      const found = look();
      if (found) return found;
      if (world.stops.has(item.id)) throw new Stopped();
    }
  }
  const changeItem = (fields: Partial<WorkItem>) =>
    updateItem((draft, current) => draft.apply({ item: { ...current, ...fields }, events: [] }));
  return { context, item, updateItem, changeItem, waitFor } as unknown as ItemRun;
}

function stepInMemory(): Step {
  const parts = new Map<string, unknown>();
  async function once(name: string, action: () => unknown) {
    if (!parts.has(name)) parts.set(name, await action());
    return parts.get(name);
  }
  return { once, recorded: (name: string) => parts.get(name) } as unknown as Step;
}

function changeOf(world: World, id: string, base: string, edits: Files): Change {
  const files = { ...world.files(base), ...edits };
  const work: TaskWork = {
    base,
    commit: world.commit(files),
    tree: treeOf(files),
    changed: true,
    unholdable: [],
  };
  world.greenTrees.add(work.tree);
  return {
    branch: 'main',
    work,
    receipt: { tree: work.tree } as Receipt,
    trunkTip: () => world.pass().then(() => world.trunk),
    treeOf: async (commit) => treeOf(world.files(commit)),
    async replay(onto) {
      await world.pass(2);
      const conflicts = Object.keys(edits).filter(
        (path) => world.files(onto)[path] !== world.files(base)[path],
      );
      const merged = { ...world.files(onto), ...edits };
      return conflicts.length > 0 ? { conflicts } : { commit: world.commit(merged), tree: treeOf(merged) };
    },
    async check(_name, { commit, tree }, mayRetry = async () => true) {
      world.seen.mostChecks = Math.max(world.seen.mostChecks, ++world.checks);
      await world.pass(10 + world.random() * 30);
      world.checks--;
      if (world.stops.has(id)) throw new Stopped();
      const [isGreen, flakes] = [!isRed(world.files(commit)), world.random() < 0.2];
      const passed = isGreen && !flakes ? true : (await mayRetry()) && isGreen;
      if (passed) world.greenTrees.add(tree);
      return {
        results: [{ name: 'test', required: true, passed } as GateResult],
        receipt: { tree } as Receipt,
      };
    },
    async land(_round, parent, _candidate, { tree }) {
      await world.pass();
      if (world.trunk !== parent) return undefined;
      const landed = { ...world.files(parent), ...edits };
      // The receipt is for this very tree: trunk and this item's work, with nothing of one that has not landed.
      expect([tree, world.greenTrees.has(tree), isRed(landed)]).toEqual([treeOf(landed), true, false]);
      world.trunk = world.commit(landed);
      return { landed: true, commit: world.trunk, receipt: tree };
    },
  };
}

/** Takes an item to its end as its workflow would. Returns the paths in which it had to resolve a conflict. */
async function live(world: World, id: string, paths: string[]): Promise<string[]> {
  const item = anItem(id, { state: 'running', worker: 'worker', attempt: 1 });
  const run = runOf(world, item);
  const resolved: string[] = [];
  world.ledger.add({ item, events: [] });
  for (let base = world.trunk; ; ) {
    // Its agent leaves out what would be red on the trunk that it sees.
    const own = paths.filter((path) => !isRed({ ...world.files(base), [path]: id }));
    const edits = Object.fromEntries(own.map((path) => [path, id]));
    await world.pass(5 + world.random() * 40);
    const entry = new QueueEntry(run, own);
    const change = changeOf(world, id, base, edits);
    const pass = async (): Promise<Landing | undefined> => {
      const outcome = await passQueue(stepInMemory(), change, entry).catch((error: unknown) => {
        if (!(error instanceof Stopped)) throw error;
        return undefined;
      });
      await entry.leave(outcome, true);
      if (!outcome || outcome.landed || outcome.setback) return outcome;
      // Its item settles, which ends its reservation, and is tried again.
      world.seen.busy++;
      resolved.length = 0;
      return pass();
    };
    const landing = await pass();
    if (!landing || landing.landed || !landing.setback) {
      world.seen[landing ? 'landed' : 'stopped']++;
      expect(world.files(world.trunk)[id]).toBe(landing && id);
      world.ledger.apply({ item: { ...item, state: landing ? 'landed' : 'preserved' }, events: [] });
      return resolved;
    }
    // Whatever it is blamed for is true of its own work on a commit that trunk has had.
    const { tip, conflicts, results } = landing.setback;
    expect(conflicts).toEqual(own.filter((path) => world.files(tip)[path] !== world.files(base)[path]));
    expect(failedRequired(results).length > 0).toBe(conflicts.length === 0);
    if (conflicts.length === 0) expect(isRed({ ...world.files(tip), ...edits })).toBe(true);
    world.seen[conflicts.length > 0 ? 'conflicts' : 'blamed']++;
    resolved.push(...conflicts);
    base = tip;
  }
}

async function night(seed: number) {
  const world = new World(seeded(seed));
  const { random } = world;
  const oneOf = (...choices: string[]) => choices[Math.floor(random() * choices.length)] ?? '';
  const waiting = Array.from({ length: ITEMS }, (_none, number) => `wi_${number}`);
  const failures: unknown[] = [];
  async function slot() {
    for (let id = waiting.shift(); id; id = waiting.shift()) {
      const shared = oneOf('', '', 'list', 'index', `${oneOf('a', 'b')}${oneOf('1', '2', '3')}`);
      const resolved = await live(world, id, [id, shared].filter(Boolean));
      // The owner leaves the shared files alone, so a second conflict would be an item that overtook this one.
      expect(resolved.length).toBeLessThanOrEqual(1);
    }
  }
  for (let count = 0; count < AT_ONCE; count++) slot().catch((error: unknown) => failures.push(error));
  await world.run(() => {
    if (random() < 0.004) world.trunk = world.commit({ ...world.files(world.trunk), owner: `${random()}` });
    if (random() < 0.001) world.stops.add(oneOf(...world.ledger.unfinished().map(({ id }) => id)));
  });
  if (failures.length > 0) throw new Error(`seed ${seed}`, { cause: failures[0] });
  expect({ seed, ended: world.seen.landed + world.seen.stopped }).toEqual({ seed, ended: ITEMS });
  return world.seen;
}

test('every landed tree has its own receipt, no innocent item is blamed, and none starves', async () => {
  const nights = [];
  for (let seed = 1; seed <= 60; seed++) nights.push(await night(seed));
  for (const mishap of ['conflicts', 'blamed', 'stopped', 'busy'] as const)
    expect({ mishap, met: nights.some((seen) => seen[mishap] > 0) }).toEqual({ mishap, met: true });
  expect(Math.max(...nights.map(({ mostChecks }) => mostChecks))).toBeGreaterThanOrEqual(AT_ONCE - 1);
});
