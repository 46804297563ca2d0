import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { FoundryError } from '../errors';
import {
  addFeedback,
  FEEDBACK_STATES,
  type FeedbackItem,
  type FeedbackState,
  isUnresolved,
  moveFeedback,
  ROUTER,
  stateOf,
} from './feedback';
import { type CycleState, route } from './routing';
import { baseOf, defaultStages, type Stage } from './stages';

const TAGS: Record<string, string> = { quench: 'law:a:b', appraise: 'law:a', 'human-appraise': 'human' };
const LIMITS = { maxIterations: 3, deadlockAppraise: true, deadlockIterations: 5 };

class Rehearsal {
  readonly finished: Stage[] = [];
  readonly feedback: FeedbackItem[] = [];

  constructor(
    readonly stages: readonly Stage[],
    readonly limits: CycleState['limits'] = LIMITS,
  ) {}

  next() {
    const found = route({ cycle: 'c', ...this });
    for (const { id, reason } of found.deadlocks ?? []) this.move(ROUTER, Number(id), 'deadlocked', reason);
    return found;
  }

  add(stage: Stage, text: string, tag = TAGS[baseOf(stage)] ?? 'human'): void {
    const { item, deduped } = addFeedback(
      this.feedback,
      { id: String(this.feedback.length), file: 'f', tag, text },
      { stage, cycle: 'c', timestamp: '' },
    );
    if (!deduped) this.feedback.push(item);
  }

  move(stage: Stage | typeof ROUTER, index: number, to: FeedbackState, reason?: string): void {
    const item = this.feedback[index];
    if (item) this.feedback[index] = moveFeedback(item, to, { stage, cycle: 'c', timestamp: '' }, reason);
  }

  /** Plays a step such as "appraise add" or "forge wont-fix" for each stage that comes up, and tells where the cycle went. */
  play(script: string): string {
    const visited = script.split(', ').map((step) => {
      const found = this.next();
      if (found.to !== 'stage') return found.to;
      const [, ...moves] = step.split(' ');
      for (const move of moves) {
        if (move === 'add') this.add(found.stage, 'Too long');
        else this.move(found.stage, 0, move as FeedbackState, 'Because');
      }
      this.finished.push(found.stage);
      return [found.stage.replace(':c', ''), ...moves].join(' ');
    });
    return visited.join(', ');
  }
}

describe('routing', () => {
  const plain = defaultStages('c', { assay: false, quench: false, human: false });
  const full = defaultStages('c', { assay: true, quench: true, human: true });
  const DISPUTE = 'forge, appraise add, forge wont-fix, appraise rejected';

  test.each<[string, Stage[], Partial<typeof LIMITS>, string]>([
    ['a clean cycle takes each stage once', full, {}, 'assay, forge, quench, appraise, human-appraise, done'],
    [
      'a failed validator goes back to forge, but never to assay',
      full,
      {},
      'assay, forge, quench add, forge actioned, quench resolved, appraise, human-appraise, done',
    ],
    ['forges are counted', plain, { maxIterations: 1 }, 'forge, appraise add, blocked'],
    ['a wont-fix can be accepted', plain, {}, 'forge, appraise add, forge wont-fix, appraise resolved, done'],
    [
      'answered feedback goes to its own source',
      ['forge:c', 'appraise:one', 'appraise:two'],
      {},
      'forge, appraise:one add, forge actioned, appraise:one, appraise:one resolved, appraise:two, done',
    ],
    [
      'a source that will not settle blocks the cycle',
      plain,
      {},
      'forge, appraise add, forge actioned, appraise, appraise, blocked',
    ],
    [
      'a deadlock calls for a person, listed or not',
      plain,
      {},
      `${DISPUTE}, forge wont-fix, appraise rejected, human-appraise resolved, done`,
    ],
    [
      'a deadlock that the person leaves is blocked',
      plain,
      { deadlockIterations: 3 },
      `${DISPUTE}, human-appraise, blocked`,
    ],
    [
      'what the person rejected does not deadlock again at once',
      plain,
      {},
      `${DISPUTE}, forge wont-fix, appraise rejected, human-appraise rejected, forge actioned, appraise resolved, done`,
    ],
    [
      'a dispute reaches a person however few the forges, once',
      plain,
      { maxIterations: 2 },
      `${DISPUTE}, human-appraise rejected, forge wont-fix, appraise rejected, blocked`,
    ],
    [
      'with deadlocks off only the forges count',
      plain,
      { deadlockAppraise: false },
      `${DISPUTE}, forge wont-fix, appraise rejected, blocked`,
    ],
  ])('%s', (_what, stages, limits, script) => {
    expect(new Rehearsal(stages, { ...LIMITS, ...limits }).play(script)).toBe(script);
  });
});

test('feedback is not raised twice while it is unresolved, and only under its own kind of tag', () => {
  const cycle = new Rehearsal([]);
  for (const text of ['One', 'One', 'Two']) cycle.add('appraise:c', text);
  cycle.move('human-appraise:c', 0, 'resolved');
  cycle.add('appraise:c', 'One');
  expect(cycle.feedback.map(({ text }) => text)).toEqual(['One', 'Two', 'One']);
  expect(() => cycle.add('appraise:c', 'Three', 'human')).toThrow('write it as law:<law>');
  for (const stage of ['forge:c', 'assay:c'] as const)
    expect(() => cycle.add(stage, 'Three')).toThrow('cannot add feedback');
});

/** The permitted transitions, written apart from the code that enforces them. */
function isPermitted(
  { source }: FeedbackItem,
  from: FeedbackState,
  to: FeedbackState,
  stage: string,
  hasReason: boolean,
): boolean {
  const rules: [who: boolean, from: string, to: string][] = [
    [
      stage.startsWith('forge:'),
      'open rejected',
      source.startsWith('appraise:') ? 'actioned wont-fix' : 'actioned',
    ],
    [stage === source, 'actioned wont-fix', 'resolved rejected'],
    [stage === ROUTER, 'open rejected actioned wont-fix', 'deadlocked'],
    [stage.startsWith('human-appraise:'), 'open rejected actioned wont-fix deadlocked', 'resolved rejected'],
  ];
  const reasoned =
    hasReason || !(['rejected', 'wont-fix', 'deadlocked'].includes(to) || from === 'deadlocked');
  return (
    reasoned &&
    rules.some(([who, froms, tos]) => who && froms.split(' ').includes(from) && tos.split(' ').includes(to))
  );
}

test('whatever its stages attempt, only permitted transitions happen, and the cycle ends', () => {
  const later: Stage[] = ['quench:c', 'appraise:c', 'appraise:two', 'human-appraise:c', 'forge:polish'];
  const stages = fc
    .tuple(fc.subarray<Stage>(['assay:c']), fc.shuffledSubarray(later))
    .map(([assay, rest]): Stage[] => [...assay, 'forge:c', ...rest]);
  const limits = fc.record({
    maxIterations: fc.integer({ min: 1, max: 6 }),
    deadlockAppraise: fc.boolean(),
    deadlockIterations: fc.integer({ min: 2, max: 7 }),
  });
  const call = fc.record({
    to: fc.constantFrom('add' as const, ...FEEDBACK_STATES),
    item: fc.nat(1),
    reason: fc.constantFrom('Because', 'Since', ' '),
  });
  const seen = new Set<string>();
  fc.assert(
    fc.property(
      stages,
      limits,
      fc.infiniteStream(fc.array(call, { maxLength: 12, size: 'max' })),
      (stages, limits, turns) => {
        const cycle = new Rehearsal(stages, limits);
        let found = cycle.next();
        for (; found.to === 'stage'; found = cycle.next()) {
          const { stage } = found;
          for (const { to, item: index, reason } of turns.next().value) {
            const before = cycle.feedback[index];
            try {
              if (to === 'add') cycle.add(stage, `Fault ${index}`);
              else cycle.move(stage, index, to, reason);
            } catch (error) {
              if (!(error instanceof FoundryError)) throw error;
            }
            if (!before || to === 'add') continue;
            const moved = cycle.feedback[index] !== before;
            if (moved !== isPermitted(before, stateOf(before), to, stage, reason !== ' ')) return false;
            if (moved) seen.add(`${stateOf(before)} to ${to}`);
          }
          if (cycle.finished.push(stage) > 200) return false;
        }
        seen.add(found.to);
        const sinceFirstForge = cycle.finished.slice(cycle.finished.lastIndexOf('forge:c'));
        const allRan = stages.every((stage) => stage === 'assay:c' || sinceFirstForge.includes(stage));
        return found.to === 'blocked' || (allRan && !cycle.feedback.some(isUnresolved));
      },
    ),
    { seed: 9, numRuns: 3000 },
  );
  // The runs reach both ends, and every kind of transition that a stage can make.
  expect([...seen].filter((each) => each.includes(' to '))).toHaveLength(14);
  expect([seen.has('done'), seen.has('blocked')]).toEqual([true, true]);
});
