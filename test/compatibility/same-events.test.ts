// The last release and this build do the same work. A client must see the same events and traces from both.
import { beforeAll, expect, test } from '@jest/globals';
import { isWorkflowRoot } from '#domain/events/event';
import { vulnerablePackage } from '#test/advisories';
import { TestFoundry } from '#test/foundry';
import { RELEASED } from '#test/processes';
import { verdict } from '#test/project';
import { until } from '#test/wait';
import { withoutAddedKeys, withStableNames } from './comparable';
import {
  allSettled,
  CAMPAIGN,
  createProject,
  emitted,
  FLOW,
  REPAIRED_TASK,
  SCOPED_TASK,
  task,
  VALIDATION,
  type Work,
} from './work';

const VULNERABLE = { files: { 'app.txt': 'fixed', ...(await vulnerablePackage('1.0.1')) } };

/** Fires a default sentinel, after the work that gives it something to tell of. */
const sentinel = (name: string, { options, begin }: Partial<Work>): Work => ({
  options,
  async begin(project, foundry) {
    await begin?.(project, foundry);
    await allSettled(foundry);
    await foundry.extensions.sentinelRun({ name });
  },
});

const DEFECT = task({
  review: verdict({ verdict: 'defect', diagnosis: 'It breaks' }),
  config: { repairs: 0 },
});

const EVERY_ACTION: Work = {
  options: {
    ...VULNERABLE,
    registry: {
      ...{ iterate: true, maintain: true, audit: true, release: true, push: true },
      stack: 'typescript',
      update_policy: 'patch',
      install_command: 'true',
    },
    plan: `echo '{"decision":"improve","objective":"Write a guide"}'`,
    execute: `case $TURN in 1) touch guide;; 2) touch updated;; 3) touch patched;;
4) sed 's/"version":"1.0.0"/"version":"1.0.1"/' package.json > new; mv new package.json;; esac`,
  },
  begin: async ({ repository }) => repository.addOrigin(),
};

/** Each with what the release says of its first item, to show that the work took the way that it is named for. */
const WORK: Record<string, [Work, RegExp]> = {
  'a task with a repair': [REPAIRED_TASK, /^landed: landed as/],
  'a dry run': [task({}, {}, 1), /dry run/],
  'a task with no check': [task({ config: { checks: [] } }), /check/],
  'a missing agent': [task({ provider: { command: ['no-such-agent'] } }), /^failed: .*no-such-agent/],
  'a failed setup': [task({ config: { setup: ['echo no lockfile >&2; exit 2'] } }), /^failed: .*no lockfile/],
  'an agent that changes nothing': [task({ execute: 'true' }), /changed nothing/],
  'a defect': [DEFECT, /^preserved: .*It breaks/],
  'a validation': [VALIDATION, /test passed/],
  'a campaign': [CAMPAIGN, /done: It is fixed/],
  'a maintenance cycle': [
    sentinel('nightly-maintenance', EVERY_ACTION),
    /fix: landed.*tagged v1.0.1.*install: ran/,
  ],
  'an iteration that finds nothing': [
    emitted('project_iteration_requested', { plan: `echo '{"decision":"none","reason":"All is well"}'` }),
    /All is well/,
  ],
  'the commit digest': [sentinel('daily-commit-digest', {}), /^landed: .*commit/],
  'the operations digest': [sentinel('ops-digest', task({})), /^landed: /],
  'the supply chain scan': [
    sentinel('nightly-supply-chain', { options: { ...VULNERABLE, registry: { stack: 'typescript' } } }),
    /^landed: /,
  ],
  reconciling: [sentinel('work-reconciler', DEFECT), /^landed: /],
  'a flow': [FLOW, /^landed: landed as/],
  'a scoped task': [SCOPED_TASK, /^landed: landed as/],
};

/** Where this build means to differ. Each rewrites the release's record, as JSON with stable names. */
const DELIBERATE: { reason: string; released: RegExp; now: string }[] = [
  {
    reason:
      "A flow's stages run in a checkout of their own, so its state is not among the files that the checks see.",
    released: /"removed_ignored":\[".foundry\/state\/.gitignore",".foundry\/state\/flow\/"]/g,
    now: '"removed_ignored":[]',
  },
  {
    reason: 'Work waits for a red trunk to be mended, so its agent need not ask.',
    released: /ask the owner as the rules describe/g,
    now: 'change nothing, and your work will wait for trunk to be mended',
  },
  {
    reason: 'The updates of an npm project are decided in code, and its agent gets the list.',
    released: /Bring the dependencies up to date\.[^…]*?counts as a major\./g,
    now: 'Make exactly these moves, and move no other direct dependency. Change only the lockfile. If one breaks the checks and cannot be made good, leave it out and say so.\\n\\n- leaky: 1.0.0 to 1.0.1',
  },
  {
    reason: 'A digest shows how that objective begins.',
    released:
      /Bring the dependencies up to date\. If none can be updated, change nothing\. The update policy is \\"pa…/g,
    now: 'Make exactly these moves, and move no other direct dependency. Change only the lockfile. If one bre…',
  },
];

async function traceOf({ client }: TestFoundry, event_id: string) {
  const { events, block_executions, ...trace } = await client.trace({ event_id });
  return {
    ...trace,
    events: events.map(({ payload_json, ...event }) => ({ ...event, payload: JSON.parse(payload_json) })),
    block_executions: block_executions.map(({ trigger_payload_json, emitted_payload_jsons, ...block }) => ({
      ...block,
      trigger_payload: JSON.parse(trigger_payload_json),
      emitted_payloads: emitted_payload_jsons.map((json) => JSON.parse(json)),
    })),
  };
}

/** Does the work alone, so that its events have one order and the fleet's reports tell of one project. */
async function recordOf(foundry: TestFoundry, work: Work) {
  const project = await createProject(foundry, work);
  const earlier = foundry.events().length;
  await work.begin(project, foundry);
  await allSettled(foundry);
  // A change and its events commit together, and the log follows.
  const events = await until('the log has every settlement', () => {
    const logged = foundry.events().slice(earlier);
    const count = (type: string) => logged.filter(({ event_type }) => event_type === type).length;
    return count('work_item_submitted') === count('work_item_settled') ? logged : undefined;
  });
  const traces = await Promise.all(events.filter(isWorkflowRoot).map(({ id }) => traceOf(foundry, id)));
  await foundry.client.registryRemove({ name: project.name });
  return { events, traces };
}

type WorkRecord = Awaited<ReturnType<typeof recordOf>>;

async function recordAll(program?: string) {
  const foundry = await TestFoundry.prepare({ program });
  foundry.write('pacing.json', { max_running: 1 });
  await foundry.up();
  const records = new Map<string, WorkRecord>();
  for (const [name, [work]] of Object.entries(WORK)) records.set(name, await recordOf(foundry, work));
  return { folder: foundry.folder, of: (name: string) => records.get(name) as WorkRecord };
}

let released: Awaited<ReturnType<typeof recordAll>>;
let current: typeof released;

beforeAll(async () => {
  [released, current] = await Promise.all([recordAll(RELEASED), recordAll()]);
}, 600_000);

const outlineOf = ({ events }: WorkRecord) =>
  events.map(({ event_type, payload }) => [event_type, payload.block_name].join(' ').trim());

function expectSame(name: string, record: WorkRecord): void {
  const before = released.of(name);
  // First, since one event too many would shift every name after it.
  expect(outlineOf(record)).toEqual(outlineOf(before));
  const expected = DELIBERATE.reduce(
    (text, difference) => text.replace(difference.released, difference.now),
    JSON.stringify(withStableNames(before, released.folder)),
  );
  expect(withStableNames(withoutAddedKeys(record, before), current.folder)).toEqual(JSON.parse(expected));
}

test.each(Object.entries(WORK))('%s gives the same events and traces', (name, [, ending]) => {
  const { events, traces } = released.of(name);
  const endings = events
    .filter(({ event_type }) => event_type === 'work_item_settled')
    .map(({ payload }) => `${payload.state}: ${payload.reason}`);
  expect(endings).toContainEqual(expect.stringMatching(ending));
  expect(traces.length).toBe(endings.length);
  expect(traces.filter(({ block_executions }) => block_executions.length === 0)).toEqual([]);
  expectSame(name, current.of(name));
});

const TASK = 'a task with a repair';
const eventOf = ({ events }: WorkRecord, type: string) =>
  events.findLast(({ event_type }) => event_type === type) as WorkRecord['events'][number];
const lastBlockOf = ({ traces }: WorkRecord) => traces[0]?.block_executions.at(-1) ?? {};
const copyOfTask = (): WorkRecord => JSON.parse(JSON.stringify(current.of(TASK)));

test.each<[string, (record: WorkRecord) => unknown]>([
  ['a lost event', ({ events }) => events.splice(5, 1)],
  ['two events that changed places', ({ events }) => events.splice(5, 0, ...events.splice(6, 1))],
  ['a lost key', (record) => delete eventOf(record, 'execution_completed').payload.success],
  [
    'a changed value',
    (record) => Object.assign(eventOf(record, 'execution_completed').payload, { retry_count: 9 }),
  ],
  [
    'another cause',
    (record) =>
      Object.assign(eventOf(record, 'task_run_completed'), {
        causation_id: eventOf(record, 'execution_requested').id,
      }),
  ],
  [
    'another span',
    (record) =>
      Object.assign(eventOf(record, 'block_completed'), {
        span_id: eventOf(record, 'execution_requested').span_id,
      }),
  ],
  ["a block's summary", (record) => Object.assign(lastBlockOf(record), { summary: 'done' })],
  ["a block's events", (record) => Object.assign(lastBlockOf(record), { emitted_event_ids: [] })],
])('the comparison notices %s', (_flaw, spoil) => {
  const record = copyOfTask();
  expectSame(TASK, record);
  spoil(record);
  expect(() => expectSame(TASK, record)).toThrow('toEqual');
});

test('the comparison lets a payload have a new key, even one with an id', () => {
  const record = copyOfTask();
  const event = eventOf(record, 'execution_completed');
  event.payload = { added: `evt_${'0'.repeat(24)}`, ...event.payload };
  expectSame(TASK, record);
});
