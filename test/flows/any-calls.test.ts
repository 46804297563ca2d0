import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import type { FeedbackItem } from '#domain/flows/feedback';
import { HostedFlow } from '#test/flows';
import { TestFoundry } from '#test/foundry';
import { seeded } from '#test/seeded';

const file = 'guides/sums.md';
const MOST_STAGES = 30;

/** The documented table, written apart from the product's. */
function isPermitted(source: string, actor: string, from: string | undefined, to: string): boolean {
  const base = actor.split(':')[0] ?? '';
  if (from === undefined) return to === 'open' && ['quench', 'appraise', 'human-appraise'].includes(base);
  if (from === 'resolved') return false;
  if (to === 'deadlocked') return base === 'sort';
  if (base === 'forge')
    return (
      ['open', 'rejected'].includes(from) &&
      (to === 'actioned' || (to === 'wont-fix' && source.startsWith('appraise:')))
    );
  const settles = ['resolved', 'rejected'].includes(to);
  return (
    settles && (base === 'human-appraise' || (actor === source && ['actioned', 'wont-fix'].includes(from)))
  );
}

test.each([1, 2, 3])(
  'random tool calls make no forbidden transition, and the cycle ends (seed %i)',
  async (seed) => {
    const random = seeded(seed);
    const pick = <T>(choices: readonly T[]) => choices[Math.floor(random() * choices.length)] as T;
    const flow = await HostedFlow.create(await TestFoundry.prepare());
    const feedback = (): FeedbackItem[] =>
      parse(flow.repository.read('WORK.feedback.yaml') ?? '')?.items ?? [];
    const meddle = async (calls: number) => {
      for (let call = 0; call < calls; call++) {
        const id = pick(feedback())?.id ?? 'none';
        const [tool, args] = pick<[string, object]>([
          ['feedback_add', { file, text: pick(['Vague', 'Long']), tag: pick(['law:plain-words', 'human']) }],
          ['feedback_action', { id }],
          ['feedback_wontfix', { id, reason: pick(['', 'No']) }],
          ['feedback_resolve', { id, resolution: pick(['approved', 'rejected']), reason: pick(['', 'So']) }],
        ]);
        await flow.attempt(tool, args);
      }
    };
    await flow.start();
    let next = await flow.call('orchestrate');
    for (let stages = 0; next.token && stages < MOST_STAGES; stages++) {
      await flow.call('stage_begin', { stage: next.stage, cycle: next.cycle, token: next.token });
      if (next.stage.startsWith('forge:')) flow.write({ [file]: stages === 1 ? 'No title\n' : '# Sums\n' });
      await meddle(25);
      await flow.call('stage_end', { summary: 'Over' });
      await meddle(3);
      next = await flow.call('orchestrate');
    }
    expect(['done', 'blocked']).toContain(next.action);
    const moves = feedback().flatMap(({ source, history }) =>
      history.map(({ stage, state }, index) => [source, stage, history[index + 1]?.state, state] as const),
    );
    expect(moves.length).toBeGreaterThan(3);
    expect(moves.filter((move) => !isPermitted(...move))).toEqual([]);
  },
);
