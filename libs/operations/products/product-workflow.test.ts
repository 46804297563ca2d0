import { expect, test } from '@jest/globals';
import type { Product } from '#domain/products/product';
import {
  CHECK_MAP,
  DESIGN,
  PLAN,
  RESEARCH,
  STAGE_IDS,
  type StageId,
  SUMMARY,
  TASKS,
  VERIFICATION,
} from '#domain/products/stages';
import { anEvent } from '#test/records';
import { cutAfterEachStep } from '#test/workflow-harness';
import type { Context } from '../context';
import type { ProductCheckout, ProductTurn } from './checkout';
import { productWorkflow } from './product-workflow';
import { StageRun } from './stage-run';

const FILES: Record<string, string> = {
  [PLAN]: '## Acceptance criteria\n\n- [AC-01] It adds',
  [DESIGN]: 'AC-01',
  [TASKS]: '## Tasks\n\n- [T-1] Add\n- [T-2] Print',
  [CHECK_MAP]: '{"criteria": {"AC-01": ["test"]}}',
  [SUMMARY]: 'It adds.',
};
const IDEA_SOURCE = { kind: 'local', location: 'docs/product/idea.md' };
const EXCERPT = 'Add two numbers, and print their sum';
const ANSWERS: Record<string, unknown> = {
  sources: { sources: [IDEA_SOURCE] },
  findings: {
    summary: 'Sums',
    findings: [{ claim: 'It adds', source: 'S1', quote: EXCERPT }],
    limitations: [],
  },
  assess: {
    summary: 'Good',
    criteria: [{ id: 'AC-01', status: 'pass', observation: 'Seen', files: ['add.js'] }],
  },
};

/** The files and the record outlive a cut, as they do on disk. Its first task needs one repair. */
function checkoutFor(stage: StageId, turns: string[], written: string[]) {
  let commits = 0;
  const checked = () => ({
    results: [],
    failures: turns.at(-1) === 'T-1' ? ['red'] : [],
    receipt: { id: 'receipt' },
    tree: 'tree',
  });
  const checkout = {
    stage,
    product: { name: 'Sums', round: 1 } as Product,
    observer: { begin() {}, line() {} },
    basis: () => 'basis',
    has: (path: string) => path in FILES,
    read: (path: string) => FILES[path] ?? '',
    bytesOf: (path: string) => Buffer.from(FILES[path] ?? ''),
    write: (path: string) => written.push(path),
    gates: () => [{ name: 'test', command: 'make test', required: true }],
    hashOfCode: async () => 'code',
    head: async () => `commit ${commits}`,
    capture: async () => ({ sources: [{ ...IDEA_SOURCE, id: 'S1', status: 'captured', excerpt: EXCERPT }] }),
    check: async () => checked(),
    checkAfresh: async () => checked(),
    commit: async () => ({ receipt: 'receipt', commit: `commit ${++commits}` }),
    update: async (changes: Partial<Product>) => Object.assign(checkout.product, changes),
    async answer(_key: string, { name }: ProductTurn) {
      turns.push(name);
      return JSON.stringify(ANSWERS[name] ?? 'done');
    },
  };
  return checkout as unknown as ProductCheckout;
}

const EXPECTED: Record<StageId, [turns: string[], written: string[]]> = {
  research: [['sources', 'findings'], [RESEARCH]],
  scope: [['write'], []],
  design: [['write'], []],
  build: [['tasks', 'T-1', 'T-1, repair 1', 'T-2'], []],
  verify: [['assess'], [VERIFICATION]],
  release: [['summary'], []],
};

test.each(STAGE_IDS)('the %s stage pays for each turn once, wherever it is cut off', async (stage) => {
  const trials: [string[], string[]][] = [];
  await cutAfterEachStep(productWorkflow, () => {
    const seen: [string[], string[]] = [[], []];
    trials.push(seen);
    const checkout = checkoutFor(stage, ...seen);
    const folder = { sessions: '/nowhere', stop: '/nowhere/stop' };
    return {
      root: anEvent(),
      script: {},
      open: (journal) => new StageRun(checkout, {} as Context, journal, folder),
    };
  });
  expect(trials.length).toBeGreaterThan(2);
  for (const [turns, written] of trials) expect([turns, [...new Set(written)]]).toEqual(EXPECTED[stage]);
});
