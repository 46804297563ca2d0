import { expect, test } from '@jest/globals';
import { anEvent, anItem } from '#test/records';
import type { TaskResult } from '../tasks/result';
import { applyOutcome, judgeAnswer, parseDecision, recordArrival } from './advance';
import type { Campaign, Outcome, PlannedObjective } from './campaign';
import { carryIntoPlan } from './cycles';
import { parseDefinition } from './definition';
import { newPlan } from './plan';
import { stepPlan } from './plan-progress';
import { wavesOf } from './standing';

const CAMPAIGN: Campaign = {
  name: 'client',
  project: 'api',
  projects: ['web'],
  mission: 'Move to the new client',
  status: 'active',
  done_evidence: [
    { kind: 'review', statement: 'It reads well' },
    { kind: 'gate', command: 'in web', project: 'web' },
    { kind: 'gate', command: 'over all', all_projects: true },
  ],
};
const RELEASED: Campaign = { ...CAMPAIGN, projects: undefined, done_evidence: [] };

const judged = (answer: object, campaign = CAMPAIGN, red: string[] = []) =>
  judgeAnswer(parseDecision(JSON.stringify({ decision: 'advance', reason: 'r', ...answer })), campaign, {
    spend: undefined,
    results: campaign.done_evidence.flatMap((each) =>
      each.kind === 'gate'
        ? {
            name: 'g',
            command: each.command,
            required: true,
            passed: !red.includes(each.command),
            output: '',
            exit_code: 0,
            duration_ms: 0,
          }
        : [],
    ),
  });
const step = (id: unknown, after?: unknown, project = 'api') => ({
  id,
  project,
  objective: `Do ${id}`,
  after,
});
const withObjectives = (...objectives: Partial<PlannedObjective>[]): Campaign => ({
  ...CAMPAIGN,
  plan: {
    reason: '',
    made_at: '',
    objectives: objectives.map((each, place) => ({
      id: '',
      project: 'api',
      objective: 'o',
      after: [],
      cycle: place + 1,
      ...each,
    })),
  },
});
const ended = (ending: 'landed' | 'gaps' | 'question' | 'not_landed', ref?: string) => ({
  ending,
  ref,
  item: 'wi',
  summary: 's',
});
const planAfter = (campaign: Campaign, outcome: Outcome) =>
  applyOutcome(campaign, 'evt', outcome, [], 0).campaign.plan?.objectives;

test('a plan is put in order, with numbers for ids and a lone id for a list', () => {
  expect(judged({ objectives: [step(3, [1, 2]), step(2, 1, 'web'), step(1)] }).objectives).toEqual([
    { id: '1', project: 'api', objective: 'Do 1', after: [] },
    { id: '2', project: 'web', objective: 'Do 2', after: ['1'] },
    { id: '3', project: 'api', objective: 'Do 3', after: ['1', '2'] },
  ]);
});

test.each([
  [[step('a'), step('a')], 'two objectives have the id "a"'],
  [[step('a', ['b'])], '"a" comes after "b", which it does not have'],
  [[step('a', ['b']), step('b', ['a']), step('c')], 'a, b could never start'],
  [[step('a', ['a'])], 'a could never start'],
  [[step('a', [], 'wbe')], '"a" is for "wbe"'],
  [[step('a', [], '')], 'and not for api or web'],
  [[{ id: 'a', project: 'api' }], '"a" has no objective'],
])('the plan %j escalates', (objectives, cause) => {
  expect(judged({ objectives })).toEqual({ decision: 'escalate', reason: expect.stringContaining(cause) });
});

test('one objective stays one objective in a campaign that asks for no plans, and is a plan of one in any other', () => {
  expect(judged({ objective: 'Do it' }, RELEASED)).toEqual({
    decision: 'advance',
    reason: 'r',
    objective: 'Do it',
  });
  expect(judged({ objective: 'Do it', project: 'web' }).objectives).toEqual([
    { id: 'web-1', project: 'web', objective: 'Do it', after: [] },
  ]);
});

test('a new plan keeps what landed or asks, drops what failed, and carries work on by its id and project', () => {
  const campaign = withObjectives(
    { id: 'done', result: ended('gaps') },
    { id: 'asks', result: ended('question', 'ref-1') },
    { id: 'again', result: ended('not_landed', 'ref-2') },
    { id: 'moved', result: ended('not_landed', 'ref-3') },
    { id: 'dropped', result: ended('not_landed', 'ref-4') },
  );
  const outcome = judged(
    { objectives: [step('asks'), step('again', ['done', 'asks']), step('moved', [], 'web')] },
    campaign,
  );
  expect(planAfter(campaign, outcome)).toEqual([
    expect.objectContaining({ id: 'done', replanned: true }),
    expect.objectContaining({ id: 'asks', cycle: 2 }),
    { ...step('again', ['done', 'asks']), base_ref: 'ref-2' },
    step('moved', [], 'web'),
  ]);
});

test("a new objective cannot take the id of another project's question", () => {
  const campaign = withObjectives({ id: '2', result: ended('question') });
  expect(judged({ objectives: [step(2, [], 'web')] }, campaign).reason).toContain('awaits an answer');
});

const afterLanding = (campaign: Campaign, landed: number) =>
  stepPlan(
    campaign,
    (cycle) => (cycle === landed ? [anItem('by-hand', { state: 'landed' })] : []),
    () => undefined,
  );
const proposal = (...ids: string[]) =>
  newPlan(
    ids.map((id) => ({ id, project: 'api', objective: id, after: [] })),
    '',
    0,
  );

test('what its owner lands by hand leaves the plan that awaits approval', () => {
  const campaign = {
    ...withObjectives({ id: 'x', result: ended('not_landed') }),
    proposed_plan: proposal('x', 'y'),
  };
  expect(afterLanding(campaign, 1).proposed_plan?.objectives).toMatchObject([{ id: 'y' }]);
});

test('a previewed plan is dropped when a result arrives that it did not know', () => {
  const run_result = { verdict: 'complete', landed: true } as TaskResult;
  const request = { campaign: 'client', run_event_id: 'evt', run_result };
  expect(
    recordArrival({ ...RELEASED, proposed_plan: proposal('x') }, request, 0).proposed_plan,
  ).toBeUndefined();
});

test('answering one question starts what follows it, while the campaign asks another', () => {
  const campaign: Campaign = {
    ...withObjectives(
      { id: 'first', result: ended('question') },
      { id: 'second', result: ended('question') },
      { id: 'next', after: ['second'], cycle: undefined },
    ),
    cycles_completed: 2,
    status: 'escalated',
    open_escalation: {
      reason: 'r',
      escalated_at: '',
      cycles_completed: 2,
      cycles_landed: 0,
      objective_id: 'first',
    },
  };
  expect(afterLanding(campaign, 2).plan?.objectives.at(-1)).toMatchObject({ id: 'next', cycle: 3 });
});

test('a cycle closes the dropped one whose work it starts from, and leaves other work open', () => {
  const source = (cycle: number) => ({ kind: 'campaign', ref: 'client', cycle }) as const;
  const dropped = [7, 8].map((cycle) =>
    anItem(`c${cycle}`, {
      source: source(cycle),
      state: 'preserved',
      disposition: { preservation_ref: `ref-${cycle}` },
    }),
  );
  const admitted = anItem('c9', {
    source: source(9),
    pending_root: anEvent({ payload: { base_ref: 'ref-7' } }),
  });
  expect(carryIntoPlan(withObjectives(), admitted, dropped, 0).map(({ item }) => item.id)).toEqual(['c7']);
});

test('done does not outweigh an open question, nor a red gate of any project', () => {
  const done = { decision: 'done' };
  expect(judged(done, withObjectives({ id: 'a', result: ended('question') }))).toMatchObject({
    decision: 'escalate',
    objective_id: 'a',
  });
  expect(judged(done, CAMPAIGN, ['in web']).objectives).toMatchObject([
    { project: 'web', objective: expect.stringContaining('done gates pass') },
  ]);
  expect(judged(done, CAMPAIGN, ['over all'])).toMatchObject({
    decision: 'escalate',
    reason: expect.stringContaining('over all'),
  });
});

test.each([
  [{ project: undefined, projects: [] }, 'has no "project"'],
  [{ done_evidence: [{ kind: 'gate', command: 'c', project: 'wbe' }] }, 'is for "wbe"'],
  [{ done_evidence: [{ kind: 'gate', command: 'c', project: 'web', all_projects: true }] }, 'keep one'],
  [{ budget: { max_parallel: 0 } }, 'max_parallel'],
])('a definition with %j is refused', (fields, cause) => {
  expect(() => parseDefinition(JSON.stringify({ ...CAMPAIGN, ...fields }))).toThrow(cause);
});

test('a list of projects needs no "project" beside it', () => {
  expect(
    parseDefinition(JSON.stringify({ ...CAMPAIGN, project: undefined, projects: ['web', 'api'] })).project,
  ).toBe('web');
});

test('waves hold every objective once, even if they seem to wait in a circle', () => {
  const of = (id: string, ...after: string[]) => ({ id, after });
  const waves = wavesOf([of('c', 'a', 'b'), of('b', 'a'), of('a', 'gone'), of('x', 'y'), of('y', 'x')]);
  expect(waves.map((wave) => wave.map(({ id }) => id).join(''))).toEqual(['a', 'b', 'c', 'xy']);
});
