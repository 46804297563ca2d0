// The last release is stopped at one line of a journal after another, each time in a project of its own. This build
// goes on, and must end as the release does when it is left alone.
import { beforeAll, expect, test } from '@jest/globals';
import type { WorkItem } from '#proto/foundry';
import { vulnerablePackage } from '#test/advisories';
import { TestFoundry } from '#test/foundry';
import { inCheckout, RELEASED } from '#test/processes';
import type { TestProject } from '#test/project';
import { until } from '#test/wait';
import {
  allSettled,
  CAMPAIGN,
  createProject,
  emitted,
  FLOW,
  MAINTENANCE,
  REPAIRED_TASK,
  SCOPED_TASK,
  VALIDATION,
  type Work,
} from './work';

interface Case {
  work: Work;
  /** The lines to stop right after, as ranges from one name to the next line that has another. */
  after: [from: string, to?: string][];
  /** Of those, only the lines that match. */
  only?: RegExp;
  /** The lines to stop right before: the step has had its effect, and the journal does not say so. */
  before?: RegExp;
  /** What an uncut run does. */
  launches: string;
  ran: string;
  commits: number;
}

// The task is cut after each step and each launch, and the others where they differ from it. `make chaos` cuts at every line.
const CASES: Record<string, Case> = {
  task: {
    work: REPAIRED_TASK,
    after: [['claim', 'finalize-task/block_completed']],
    only: /^claim$|block_completed$|-1-started$|check-0$|commit-0$/,
    before: /-ended$|check-0$|setup-shared$|\/landing$/,
    launches: 'execute execute review',
    ran: 'setup check setup check check',
    commits: 1,
  },
  campaign: {
    work: CAMPAIGN,
    after: [
      ['claim', 'form-campaign/block_completed'],
      ['finalize-task/block_completed', 'request-advance/block_completed'],
    ],
    before: /ask0-1-ended$|done-0$|apply-1$/,
    launches: 'formation execute review formation',
    ran: 'gate check gate',
    commits: 1,
  },
  flow: {
    work: FLOW,
    after: [
      ['run-flow/block_started', 'run-flow/block_completed'],
      ['review-task/block_completed'],
      ['finalize-task/commit-0'],
    ],
    before: /-ended$/,
    launches: 'forge appraise',
    ran: 'check',
    commits: 1,
  },
  scoped: {
    work: SCOPED_TASK,
    after: [
      ['prepare-worktree/block_completed'],
      ['execute-task/agent-1-ended'],
      ['finalize-task/turn', 'finalize-task/landing'],
    ],
    before: /\/landing$/,
    launches: 'execute review',
    ran: 'check',
    commits: 1,
  },
  maintenance: {
    work: MAINTENANCE,
    after: [
      ['maintain-project/iteration-roots'],
      ['iterate-project/proposer-1-ended'],
      ['review-task/block_started'],
    ],
    launches: 'iterate execute review',
    ran: 'check',
    commits: 1,
  },
  // It has nothing to update, so a plan would never wait for the task that the release has queued.
  update: {
    work: emitted('project_run_started', {
      ...MAINTENANCE.options,
      files: { 'app.txt': 'fixed\n', ...(await vulnerablePackage()) },
      registry: { maintain: true, stack: 'typescript' },
    }),
    after: [['maintain-project/maintain-roots']],
    launches: 'execute review',
    ran: 'check',
    commits: 1,
  },
  validation: {
    work: VALIDATION,
    after: [['validate-project/check-0']],
    launches: '',
    ran: 'setup check',
    commits: 0,
  },
};

/** Names one case, to be cut on both sides of every line, and leaves out the others. */
const THOROUGH = process.env.CUT_EVERY_LINE_OF;
/** CI has time for the task alone. */
const NAMES = process.env.EVERY_CASE ? Object.keys(CASES) : [THOROUGH ?? 'task'];
/** Enough to keep two cores busy. */
const AT_ONCE = 6;

interface Cut {
  name: string;
  side: 'before' | 'after';
  /** Counts from 1, through all the runs of the project. */
  line: number;
  project: TestProject;
}

let foundry: TestFoundry;
let items: WorkItem[];
let events: ReturnType<TestFoundry['events']>;
const uncut = new Map<string, TestProject>();
const cuts: Cut[] = [];
const linesLeft = new Map<Cut, number>();

const caseOf = (name: string) => CASES[name] as Case;
const uncutOf = (name: string) => uncut.get(name) as TestProject;
const linesOf = ({ name }: TestProject) => foundry.read(`cuts/${name}.lines`).split('\n').slice(0, -1);
const itemsOf = ({ name }: TestProject) => items.filter(({ project }) => project === name);
const labelOf = ({ name, side, line }: Cut) => `${side} line ${line}, ${linesOf(uncutOf(name))[line - 1]}`;

function pointsOf(name: string): Pick<Cut, 'side' | 'line'>[] {
  const { after, only, before } = caseOf(name);
  const lines = linesOf(uncutOf(name));
  const ranges = after.map(([from, to = from]) => {
    const first = lines.indexOf(from);
    const last = lines.indexOf(to, first);
    if (first === -1 || last === -1) throw new Error(`the ${name} has no lines from ${from} to ${to}`);
    return { first, last };
  });
  return lines.flatMap((text, index) => {
    const isInRange = ranges.some(({ first, last }) => first <= index && index <= last);
    // A campaign's second advance repeats the names of its first.
    const isBefore = before?.test(text) && (isInRange || lines.indexOf(text) === index);
    return [
      ...(THOROUGH || isBefore ? [{ side: 'before' as const, line: index + 1 }] : []),
      ...(THOROUGH || (isInRange && (only?.test(text) ?? true))
        ? [{ side: 'after' as const, line: index + 1 }]
        : []),
    ];
  });
}

async function runToCut({ name, side, line, project }: Cut): Promise<void> {
  foundry.write(`cuts/${project.name}`, `${side} ${line}`);
  await caseOf(name).work.begin(project, foundry);
  await until(`the ${name} is ${side} line ${line}`, () => foundry.read(`cuts/${project.name}.reached`));
}

/** Reads the release's journals themselves, so that the preload need not be believed. */
const journalLinesOf = (project: TestProject) =>
  itemsOf(project).flatMap(
    ({ id }) => foundry.read(`runs/${id}/journal.jsonl`).match(/^\{"type":"(?!survived)/gm) ?? [],
  ).length;

beforeAll(async () => {
  foundry = await TestFoundry.prepare({ program: RELEASED });
  // A run that has been cut keeps its slot.
  foundry.write('pacing.json', { max_running: 256 });
  foundry.write('cuts/.keep', '');
  await foundry.up({ env: { NODE_OPTIONS: `--require "${inCheckout('test/support/cut-journal.cjs')}"` } });

  // Each new project rewrites agents.json, so none is made while that release may read it.
  for (const name of NAMES) uncut.set(name, await createProject(foundry, caseOf(name).work));
  await Promise.all(NAMES.map((name) => caseOf(name).work.begin(uncutOf(name), foundry)));
  await allSettled(foundry);
  for (const name of NAMES)
    for (const point of pointsOf(name))
      cuts.push({ name, ...point, project: await createProject(foundry, caseOf(name).work) });
  const waiting = cuts.values();
  await Promise.all(
    Array.from({ length: AT_ONCE }, async () => {
      for (const cut of waiting) await runToCut(cut);
    }),
  );
  ({ items } = await foundry.client.listWorkItems({}));
  await foundry.cli(['down']);
  for (const cut of cuts) linesLeft.set(cut, journalLinesOf(cut.project));

  foundry.program = inCheckout('bin/foundry');
  await foundry.up({ env: { FOUNDRY_WORKER_CONCURRENCY: String(AT_ONCE) } });
  items = await allSettled(foundry);
  events = foundry.events();
}, 1_200_000);

function outcomeOf(project: TestProject) {
  const { repository } = project;
  const landedOn = repository.branches.find((branch) => branch.startsWith('foundry-work/')) ?? 'main';
  // A scoped run's branch begins with a commit of its documents.
  const trailers = repository.git('log', '--format=%(trailers:key=Foundry-Item)', landedOn);
  const logged = events.filter((event) => event.project === project.name);
  return {
    launches: project.launches.join(' '),
    ran: project.note('ran').trim().replaceAll('\n', ' '),
    commits: trailers.match(/^Foundry-Item/gm)?.length ?? 0,
    changes: repository.git('diff', '--name-status', project.firstCommit, landedOn),
    branches: repository.branches.map((branch) => branch.split('/')[0]),
    worktrees: repository.worktreeCount,
    items: itemsOf(project).map(({ kind, state }) => `${kind} ${state}`),
    events: logged
      .filter(({ event_type }) => event_type !== 'work_item_taken_over')
      .map(({ event_type, payload }) => [event_type, payload.block_name].join(' ').trim()),
  };
}

test.each(NAMES)('the release left the %s at each of its cuts', (name) => {
  const lines = linesOf(uncutOf(name));
  const own = cuts.filter((cut) => cut.name === name);
  expect(own.map((cut) => [labelOf(cut), linesOf(cut.project), linesLeft.get(cut)])).toEqual(
    own.map((cut) => [labelOf(cut), lines.slice(0, cut.line), cut.line - (cut.side === 'before' ? 1 : 0)]),
  );
  const count = own.filter(({ side }) => side === 'after').length;
  if (THOROUGH) expect(count).toBe(lines.length);
  else expect(count).toBeGreaterThanOrEqual(caseOf(name).after.length);
});

test.each(NAMES)('wherever the %s was cut, it ends as an uncut one does, and nothing runs twice', (name) => {
  const { launches, ran, commits } = caseOf(name);
  const expected = outcomeOf(uncutOf(name));
  expect(expected).toMatchObject({ launches, ran, commits, worktrees: 1 });
  expect(expected.items.filter((item) => !item.endsWith(' landed'))).toEqual([]);

  const own = cuts.filter((cut) => cut.name === name);
  const byCut = <T>(value: (cut: Cut) => T) =>
    Object.fromEntries(own.map((cut) => [labelOf(cut), value(cut)]));
  // A run keeps the checks that it has pinned. Those that this build pins are run three times when they are red,
  // and on a setup that has been run again.
  const expectedOf = (cut: Cut) =>
    name === 'task' &&
    !linesOf(cut.project).slice(0, linesLeft.get(cut)).includes('resolve-gates/block_completed')
      ? { ...expected, ran: 'setup setup check check check setup check check check setup check' }
      : expected;
  expect(byCut(({ project }) => outcomeOf(project))).toEqual(byCut(expectedOf));
});

test('no event is logged twice, and no store is damaged', async () => {
  expect(new Set(events.map(({ id }) => id)).size).toBe(events.length);
  expect(await foundry.json(['fsck'])).toMatchObject({ ok: true, findings: [] });
});
