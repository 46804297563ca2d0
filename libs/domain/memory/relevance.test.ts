import { expect, test } from '@jest/globals';
import { testStores } from '#test/records';
import { newReceipt } from '../receipts/receipt';
import { timestamp } from '../time';
import type { Attested, CheckedWork } from './evidence';
import { type FindingMove, moveFinding, proposeFinding } from './findings';
import type { Offer } from './gate';
import { logEvent } from './logging';
import { addLoop, resolveLoop } from './loops';
import type { Draft } from './view';

const { memory } = testStores();
const change = <T>(decide: (draft: Draft) => T) => memory.change('kiln', { action: 'test' }, decide);
const attested = new Map<string, Attested>();
let count = 0;

interface Run {
  tree?: string;
  checks?: Record<string, boolean>;
  ageMs?: number;
  work?: Omit<CheckedWork, 'id'>;
  project?: string;
}

function receipt({ tree = 'later', checks = { unit: true }, ageMs = 0, work, project = 'kiln' }: Run = {}) {
  const made = newReceipt({
    project,
    tree,
    created_at: timestamp(Date.now() - ageMs),
    checks: Object.entries(checks).map(([name, passed]) => ({
      name,
      passed,
      command: `make ${name}`,
      required: true,
      exit_code: passed ? 0 : 1,
      stdout_sha256: `${++count}`,
      stderr_sha256: '',
    })),
  });
  const ref = `receipt:${made.id}`;
  attested.set(ref, {
    projectKey: project,
    content: '',
    aliases: [],
    receipt: made,
    work: work && { id: 'wi_1', ...work },
  });
  return ref;
}

async function report(summary: string) {
  const event = { project_key: 'kiln', agent: { name: 'test' }, summary, details: { output: 'ok' } };
  return `agent_event:${(await change((draft) => logEvent(draft, { ...event, event_type: 'checkpoint' }))).event_id}`;
}

const raised = { origin: [], tree: 'raised' };
async function finding() {
  const proposal = { statement: 'Invoices lose a cent', category: `c${++count}`, ...raised };
  return (
    await change((draft) => proposeFinding(draft, { finding_class: 'gap', severity: 'low', ...proposal }))
  ).finding.id;
}
const loop = async () =>
  (await change((draft) => addLoop(draft, { description: `Loop ${++count}`, ...raised })))?.id ?? '';
const move = (id: string, how: FindingMove, ref: string, more: Partial<Offer> = {}) =>
  change((draft) => moveFinding(draft, id, how, { refs: [ref], attested, ...more }).status);
const resolve = (id: string, ref: string, more: Partial<Offer> = {}) =>
  change((draft) => resolveLoop(draft, id, { refs: [ref], attested, ...more }).status);

const explained = { reason: 'The unit check sums 1,000 of them exactly', presentTree: 'later' };
const landed = (objective: string) => ({ work: { objective, fate: 'landed' as const } });

test.each<[string, Run, Partial<Offer>, string]>([
  ['from before it', { ageMs: 60_000 }, explained, 'is older than finding:'],
  ['of another project', { project: 'anvil' }, explained, 'does not exist in the project'],
  ['for another tree', { tree: 'elsewhere' }, explained, 'for neither the tree'],
  ['that nothing ties to it', {}, { ...explained, reason: 'Not so' }, 'which of them (unit)'],
  ['of unrelated work', landed('Fix the logo'), explained, 'has nothing in common'],
  ['of undone work', { work: { objective: 'Round invoices', fate: 'undone' } }, explained, 'which is undone'],
])('a receipt %s does not dismiss a finding, but the operator may', async (_what, run, offer, refusal) => {
  const id = await finding();
  await expect(move(id, 'dismiss', receipt(run), offer)).rejects.toThrow(refusal);
  expect(await move(id, 'dismiss', receipt(), { operator: true })).toBe('dismissed');
});

test.each<[string, Run, Partial<Offer>]>([
  ['the present tree', {}, explained],
  ['the tree that it was raised on', { tree: 'raised' }, explained],
  ['work on its subject', landed('Test the rounding of an invoice'), {}],
])('a new receipt for %s dismisses a finding', async (_what, run, offer) => {
  const id = await finding();
  expect(await move(id, 'dismiss', receipt(run), offer)).toBe('dismissed');
});

test.each(['dismiss', 'resolve'] as const)(
  'to %s a finding, the check that confirmed it must pass',
  async (how) => {
    const id = await finding();
    await move(id, 'confirm', receipt({ checks: { unit: true, sums: false } }));
    await expect(move(id, how, receipt(), explained)).rejects.toThrow('without a pass of sums');
    expect(await move(id, how, receipt({ checks: { sums: true } }), { presentTree: 'later' })).toMatch(how);
  },
);

test('a report from before a finding, or about another, does not dismiss it', async () => {
  const old = await report('All is well');
  const [id, other] = [await finding(), await finding()];
  await expect(move(id, 'dismiss', old)).rejects.toThrow('is older than');
  const ref = await report(`Could not reproduce ${other}`);
  await expect(move(id, 'dismiss', ref)).rejects.toThrow(`is about ${other}`);
  expect(await move(other, 'dismiss', ref)).toBe('dismissed');
});

test('a loop is not resolved by work that is not there', async () => {
  const id = await loop();
  for (const fate of ['undone', 'not landed'] as const)
    await expect(resolve(id, receipt({ work: { objective: 'Do it', fate } }))).rejects.toThrow(
      `which is ${fate}`,
    );
  const unchanged = { presentTree: 'raised' };
  await expect(resolve(id, receipt(), unchanged)).rejects.toThrow('is for another tree');
  // The owner's checkout need not have pulled what landed.
  expect(await resolve(id, receipt(landed('Do it')), unchanged)).toBe('resolved');
});
