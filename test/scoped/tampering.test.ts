import {
  appendFileSync,
  chmodSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import type { WorkContext } from '#domain/scoped/context';
import { TestFoundry } from '#test/foundry';
import { CONTRACT, SPEC, TestWorkspace } from '#test/scoped';
import { canvas, captureViews, designOf, visualReviewOf, WorkClient } from '#test/scoped-client';

let workspace: TestWorkspace;
let client: WorkClient;
let ready: WorkContext;

beforeAll(async () => {
  workspace = await TestWorkspace.create(await TestFoundry.prepare(), {
    contract: { preparation: {} },
    checks: [{ name: 'test', command: 'grep -q fixed app.txt', timeout: 60, inputs: ['generated'] }],
    files: {
      '.gitignore': 'evidence/\n.env\ngenerated/\n',
      'page.html': '<h1>Book</h1>',
      'app.txt': 'fixed\n',
    },
  });
  workspace.write({ '.env': 'MODE=test\n', 'generated/data.txt': 'data\n' });
  client = await WorkClient.connect(workspace);
  await workspace.start();
  await client.planned();
  await workspace.approve();
  await client.change('record_design', {
    report: designOf(await captureViews(workspace, 'design', (view) => canvas(view).png().toBuffer())),
  });
  await workspace.approve();
  await client.built();
  const finals = await captureViews(workspace, 'final', (view) => canvas(view, 'ivory').png().toBuffer());
  ready = (await client.change('record_review', { report: visualReviewOf(await client.context(), finals) }))
    .context;
});

const statesOf = ({ scope_approval, preparation, evidence, review, tasks, next_action }: WorkContext) => ({
  approval: scope_approval,
  research: preparation?.research.status,
  design: preparation?.design.status,
  evidence: evidence.status,
  review: review.status,
  done: tasks.filter(({ status }) => status === 'done').length,
  next: next_action.kind,
});

const READY = {
  approval: 'current',
  research: 'current',
  design: 'current',
  evidence: 'current',
  review: 'current',
  done: 2,
  next: 'complete',
};
const FILES_CHANGED = { evidence: 'stale', review: 'stale', next: 'verify' };
const SCOPE_CHANGED = { ...FILES_CHANGED, approval: 'stale', done: 0, next: 'review' };
const UNREADABLE = {
  ...SCOPE_CHANGED,
  approval: 'invalid',
  research: undefined,
  design: undefined,
  next: 'inspect',
};
const RESEARCH_STALE = { ...SCOPE_CHANGED, research: 'stale', design: 'stale', next: 'research' };
const RESEARCH_INVALID = { ...RESEARCH_STALE, research: 'invalid' };
const DESIGN_INVALID = { ...SCOPE_CHANGED, design: 'invalid' };
const RECEIPT_INVALID = { evidence: 'invalid', review: 'stale', next: 'inspect' };
const REVIEW_INVALID = { review: 'invalid', next: 'review_work' };

type Harm = (path: string) => void;
const append: Harm = (path) => appendFileSync(path, ' ');
const remove: Harm = (path) => rmSync(path);
const replace =
  (from: string | RegExp, to: string): Harm =>
  (path) =>
    writeFileSync(path, readFileSync(path, 'utf8').replace(from, to));
const link: Harm = (path) => {
  writeFileSync(join(workspace.foundry.folder, 'twin'), readFileSync(path));
  rmSync(path);
  symlinkSync(join(workspace.foundry.folder, 'twin'), path);
};

const inRun = (name: string) => () => `.foundry/state/runs/${ready.run?.id}/${name}`;
const artifact = (name: 'sources' | 'research' | 'design') => () =>
  `${ready.preparation?.[name].record?.path}`;
const review = () => `${ready.review.record?.path}`;
const frozen = (record: () => string, original: string) => () =>
  JSON.parse(workspace.read(record())).files.find((file: { original: string }) =>
    file.original.startsWith(original),
  ).path as string;
const inReceipt = (name: string) => () => inRun(`evidence/${ready.evidence.receipt}/${name}`)();
const both = (what: string, file: () => string, states: object, harm = append): Case[] => [
  [`${what} is altered`, file, harm, states],
  [`${what} is removed`, file, remove, states],
];

type Case = [what: string, file: string | (() => string), harm: Harm, states: object];
const CASES: Case[] = [
  ['the specification is altered', SPEC, append, RESEARCH_STALE],
  ['the specification is removed', SPEC, remove, UNREADABLE],
  ['the specification becomes a link to a twin', SPEC, link, UNREADABLE],
  ['the contract gains a space', CONTRACT, append, SCOPE_CHANGED],
  [
    'a criterion is reworded',
    CONTRACT,
    replace('It stays fixed', 'It may break'),
    { ...SCOPE_CHANGED, design: 'stale' },
  ],
  ['the contract is malformed', CONTRACT, replace('{', '['), UNREADABLE],
  ['the contract is removed', CONTRACT, remove, UNREADABLE],
  [
    "a check's command is altered",
    '.foundry/project.json',
    replace('grep -q fixed app.txt', 'true'),
    SCOPE_CHANGED,
  ],
  ["a check's timeout is altered", '.foundry/project.json', replace('60', '61'), SCOPE_CHANGED],
  [
    'a check is made optional',
    '.foundry/project.json',
    replace('"timeout"', '"required":false,"timeout"'),
    SCOPE_CHANGED,
  ],
  ['the check settings are malformed', '.foundry/project.json', replace('{', '['), UNREADABLE],
  ['the check settings are removed', '.foundry/project.json', remove, SCOPE_CHANGED],
  [
    'the plan is altered',
    CONTRACT,
    replace('Guard the fix', 'Skip it'),
    { ...SCOPE_CHANGED, design: 'stale' },
  ],
  [
    'the plan is removed',
    CONTRACT,
    replace('"plan"', '"former_tasks"'),
    { ...SCOPE_CHANGED, design: 'stale', next: 'plan' },
  ],
  [
    "a builder's policy is altered",
    '.foundry/roles.json',
    replace('Take what is expected', 'Guess'),
    SCOPE_CHANGED,
  ],
  [
    "the designer's policy is altered",
    '.foundry/roles.json',
    replace('Start from what the user', 'Guess'),
    { ...SCOPE_CHANGED, design: 'stale' },
  ],
  [
    "the researcher's policy is altered",
    '.foundry/roles.json',
    replace('Find what would change', 'Guess'),
    RESEARCH_STALE,
  ],
  [
    'the reviewer is made writable',
    '.foundry/roles.json',
    replace('"read-only"', '"workspace-write"'),
    { ...SCOPE_CHANGED, next: 'plan' },
  ],
  [
    'a selected role is removed',
    '.foundry/roles.json',
    replace('"api-tester"', '"other"'),
    { ...SCOPE_CHANGED, next: 'plan' },
  ],
  [
    'a role that is not selected is altered',
    '.foundry/roles.json',
    replace('Restate what the work', 'Guess'),
    FILES_CHANGED,
  ],
  ['the roles are removed', '.foundry/roles.json', remove, UNREADABLE],
  ...both('the capture', artifact('sources'), RESEARCH_INVALID),
  ...both('a captured source', frozen(artifact('sources'), 'S1'), RESEARCH_INVALID),
  ...both('the Research', artifact('research'), RESEARCH_INVALID),
  ...both('the Design', artifact('design'), DESIGN_INVALID),
  ...both('a frozen image', frozen(artifact('design'), 'evidence/'), DESIGN_INVALID),
  ...both('a frozen source', frozen(artifact('design'), 'page.html'), DESIGN_INVALID),
  ...both('a source file', () => 'app.txt', FILES_CHANGED),
  ...both('an ignored .env', () => '.env', FILES_CHANGED),
  ...both('an ignored input', () => 'generated/data.txt', FILES_CHANGED),
  ["a source file's mode is altered", 'app.txt', (path) => chmodSync(path, 0o755), FILES_CHANGED],
  ["a component's original is altered", 'page.html', append, FILES_CHANGED],
  ...both('the enrollment', inRun('enrollment.json'), UNREADABLE),
  [
    'the approval is altered',
    inRun('approval.json'),
    replace(/"approved_at": "2/, '"approved_at": "1'),
    { approval: 'invalid', review: 'stale', next: 'review' },
  ],
  [
    'the approval is removed',
    inRun('approval.json'),
    remove,
    { approval: 'pending', review: 'stale', next: 'review' },
  ],
  ...both('the receipt', inReceipt('receipt.json'), RECEIPT_INVALID, replace('grep', 'true')),
  ...both("a check's log", inReceipt('test.stdout.log'), RECEIPT_INVALID),
  ...both('the review', review, REVIEW_INVALID),
  ...both('a final image', frozen(review, 'evidence/'), REVIEW_INVALID),
];

/** Runs `look` while a file is harmed, and then puts it back. */
async function whileHarmed(file: string, harm: Harm, look: () => Promise<void>): Promise<void> {
  const path = join(workspace.path, file);
  const [bytes, { mode }] = [readFileSync(path), statSync(path)];
  harm(path);
  try {
    await look();
  } finally {
    rmSync(path, { force: true });
    writeFileSync(path, bytes);
    chmodSync(path, mode);
  }
  expect(statesOf(await client.context())).toEqual(READY);
}

test.each(CASES)('completion is blocked when %s', (_what, file, harm, states) =>
  whileHarmed(typeof file === 'string' ? file : file(), harm, async () => {
    const { success, blockers, context } = await client.change('complete');
    expect(statesOf(context)).toEqual({ ...READY, ...states });
    expect([success, context.run.status, blockers.length > 0]).toEqual([false, 'verified', true]);
    if (context.scope_approval !== 'current') expect(await client.refusal('verify')).toBe(blockers[0]);
  }),
);

test('a state that was edited by hand, or is gone, is refused', async () => {
  for (const harm of [replace('"verified"', '"completed"'), remove]) {
    await whileHarmed(inRun('state.json')(), harm, async () => {
      expect(await client.mcp.refusal('foundry_context')).toMatch(/state\.json (was altered|is missing)/);
      expect(await workspace.refusal('start', 'other', '--spec', SPEC)).toContain('cannot be used');
    });
  }
});

test('the baseline outlives the image that it was copied from', () =>
  whileHarmed('evidence/design-ready-390.png', remove, async () =>
    expect(statesOf(await client.context())).toEqual(READY),
  ));

test.each([SPEC, CONTRACT, '.foundry/project.json'])(
  'fault 20: if %s changes between review and approval, the approval is refused as stale',
  async (file) => {
    const harm = file.includes('project') ? replace('60', '61') : append;
    await whileHarmed(inRun('approval.json')(), remove, async () => {
      const { revision } = await workspace.work('review');
      const before = workspace.read(file);
      harm(join(workspace.path, file));
      expect(await workspace.refusal('approve', '--revision', revision)).toContain('stale');
      workspace.write({ [file]: before });
      expect((await client.context()).scope_approval).toBe('pending');
    });
  },
);

test('a second verification, or a second approval, needs a fresh review; and then it completes', async () => {
  const report = JSON.parse(workspace.read(review())).report;
  expect(statesOf((await client.change('verify')).context)).toEqual({
    ...READY,
    review: 'stale',
    next: 'review_work',
  });
  await client.change('record_review', { report });
  workspace.write({ [inRun('approval.json')()]: 'spoilt' });
  expect(statesOf((await workspace.approve()).context)).toEqual({
    ...READY,
    review: 'stale',
    next: 'review_work',
  });

  const unseen = structuredClone(report);
  unseen.visual.comparisons[1].assessment = 'unverified';
  expect((await client.change('record_review', { report: unseen })).context.review).toMatchObject({
    status: 'blocked',
    problems: [expect.stringContaining('1280x800')],
  });
  const { visual } = report;
  expect(await client.refusal('record_review', { report: { ...report, visual: undefined } })).toContain(
    'has no "visual"',
  );
  expect(
    await client.refusal('record_review', {
      report: { ...report, visual: { ...visual, comparisons: visual.comparisons.slice(1) } },
    }),
  ).toContain('lacks BOOKING ready 390x844');
  expect(
    await client.refusal('record_review', {
      report: { ...report, visual: { ...visual, design_sha256: ready.scope?.revision } },
    }),
  ).toContain("not the approved Design's");
  await client.change('record_review', { report });
  expect((await client.change('complete')).success).toBe(true);
});
