import { describe, expect, test } from '@jest/globals';
import { check, type Evidence } from '#test/chaos/checker';
import { runChaos } from '#test/chaos/run';
import { TestRepository } from '#test/repository';
import { scratchFolder } from '#test/scratch';

const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux(
  'a short chaos run breaks no promise',
  async () => {
    const { violations, wrongEndings, items, finished } = await runChaos({ seed: 7, faults: 40 });
    expect([Object.values(violations).flat(), wrongEndings]).toEqual([[], []]);
    for (const count of [items['task landed'], ...Object.values(finished)]) expect(count).toBeGreaterThan(0);
  },
  400_000,
);

describe('the checker', () => {
  const message = `Land\n\nFoundry-Item: a\nFoundry-Receipt: rcp_${'0'.repeat(24)}`;

  function soundRun() {
    const repository = TestRepository.create(scratchFolder(), { first: '' });
    repository.commit({ 'work/a': '' }, message);
    const passed = () => `passed a ${repository.git('rev-parse', 'main^{tree}')}`;
    const product = TestRepository.create(scratchFolder(), { first: '' });
    product.commit({ 'docs/plan.md': '' }, 'Record the documents');
    const build = (file: string) => {
      product.commit({ [file]: '' }, `TASK-01\n\nFoundry-Receipt: rcp_${'0'.repeat(24)}`);
      return `passed w ${product.git('rev-parse', 'main^{tree}')}`;
    };
    const scoped = TestRepository.create(scratchFolder(), { first: '' });
    const evidence: Evidence = {
      launches: [
        ...['start w build w.w', 'wrote w w work/w', 'end w build', build('work/w')],
        ...['start a execute a.p', 'wrote a p work/a', 'end a execute', passed()],
      ],
      repositories: { p: repository.path },
      scopedRuns: [{ name: 's', path: scoped.path, state: 'finished' }],
      products: [{ name: 'w', path: product.path, state: 'finished' }],
      acknowledged: ['a'],
      statesSeen: new Map([['a', ['queued', 'landed']]]),
      events: ['queued', 'running', 'landed'].map((state) => ({
        id: state,
        item: 'a',
        type: 'work_item',
        state,
      })),
      leftAlive: [],
      caps: { max_running: 2, max_per_repository: 1 },
    };
    return { evidence, repository, passed, product, build, scoped };
  }

  const flaws: [string, (run: ReturnType<typeof soundRun>) => unknown][] = [
    ['', () => {}],
    ...[['planned x p1 d a'], ['planned x p1 a', 'planned y p1 a'], ['replanned p1, with 2 landed']].map(
      (lines): (typeof flaws)[number] => [
        'plans run out of order, twice or over their limit',
        ({ evidence }) => evidence.launches.push(...lines),
      ],
    ),
    [
      'plans run out of order, twice or over their limit',
      ({ evidence }) => {
        evidence.caps.max_running = 3;
        evidence.launches.push(
          'planned x p1 a',
          'planned y p1 b',
          'planned z p1 c',
          'start z execute x.p y.q z.r',
        );
      },
    ],
    ['acknowledged items lost', ({ evidence }) => evidence.acknowledged.push('b')],
    ['acknowledged items lost', ({ evidence }) => evidence.launches.push('wrote a p work/gone')],
    ['acknowledged items lost', ({ evidence }) => evidence.launches.push('wrote w w work/gone')],
    [
      'scoped runs and products unfinished',
      ({ evidence }) => Object.assign(evidence.scopedRuns[0] ?? {}, { state: 'dispatched' }),
    ],
    [
      'scoped runs and products unfinished',
      ({ evidence, scoped }) => evidence.products.push({ name: 'v', path: scoped.path, state: 'failed' }),
    ],
    ['agents alive twice', ({ evidence }) => evidence.launches.push('start a review a.p a.p')],
    ['finished steps repeated', ({ evidence }) => evidence.launches.push('start a execute a.p')],
    [
      'double landings',
      ({ evidence, repository, passed }) =>
        repository.commit({ more: '' }, message) && evidence.launches.push(passed()),
    ],
    ['double landings', ({ evidence, build }) => evidence.launches.push(build('more'))],
    ['landed trees with no passing receipt', ({ evidence }) => evidence.launches.pop()],
    ['landed trees with no passing receipt', ({ product }) => product.commit({ code: '' })],
    ['landed trees with no passing receipt', ({ scoped }) => scoped.commit({ code: '' })],
    ['orphan processes', ({ evidence }) => evidence.leftAlive.push('1 sleep')],
    ['cap violations', ({ evidence }) => evidence.launches.push('start b execute a.p b.p')],
    ['cap violations', ({ evidence }) => evidence.launches.push('start b execute a.p b.q c.r')],
    ['state changes with no event', ({ evidence }) => evidence.events.splice(1, 1)],
  ];

  test.each(flaws)('reports "%s" and nothing else', (kind, spoil) => {
    const run = soundRun();
    spoil(run);
    const found = Object.entries(check(run.evidence)).filter(([, violations]) => violations.length > 0);
    expect(found.map(([name]) => name).join()).toBe(kind);
  });
});
