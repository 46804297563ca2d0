import { join } from 'node:path';
import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { STATES, type WorkItem } from '#domain/work-items/work-item';
import { lockFile } from '#stores/files/lock';
import { ContractServer } from '#test/contract';
import { anItem } from '#test/records';
import { TestRepository } from '#test/repository';

const server = new ContractServer();
const REQUEST = { id: 'a', operator_origin: 'host desk', reason: 'not\nneeded' };
const SETTLED_AT = '2026-03-02T11:00:00Z';
const OPEN = ['preserved', 'needs_decision', 'failed'];

let repository: TestRepository;
beforeAll(() => {
  repository = TestRepository.create(join(server.foundry.folder, 'kiln'), { 'a.txt': '' });
  repository.git('branch', 'kept');
});
beforeEach(() =>
  server.foundry.write('registry.json', {
    version: 2,
    projects: [
      { name: 'kiln', path: repository.path, stack: 'other', agent: 'codex', repo: '', branch: 'main' },
    ],
  }),
);

const itemIn = (state: string, fields: Partial<WorkItem> = {}) => ({
  ...anItem('a', {
    state: state as WorkItem['state'],
    reason: 'before',
    trace_id: 't',
    disposition: { preservation_ref: 'kept', worktree: '/w' },
    settled_at: OPEN.includes(state) ? SETTLED_AT : undefined,
    ...fields,
  }),
  ci: 'theirs',
});

const ACTIONS = [
  {
    command: 'close',
    rpc: 'closeWorkItem',
    from: OPEN,
    state: 'cancelled',
    reason: 'not needed',
    event: 'work_item_cancelled',
  },
  {
    command: 'cancel',
    rpc: 'cancelWorkItem',
    from: ['submitted', 'queued', 'held'],
    state: 'cancelled',
    reason: 'cancelled by operator',
    event: 'work_item_cancelled',
  },
  {
    command: 'hold',
    rpc: 'holdWorkItem',
    from: ['queued'],
    state: 'held',
    reason: 'held by operator',
    event: 'work_item_held',
  },
  {
    command: 'release',
    rpc: 'releaseWorkItem',
    from: ['held'],
    state: 'queued',
    reason: 'ready',
    event: 'work_item_released',
  },
] as const;

describe.each(ACTIONS)('$rpc', ({ command, rpc, from, state, reason, event }) => {
  test.each([...from])(
    'takes a %s item, keeps the rest of it, and announces it after the save',
    async (previous_state) => {
      const before = itemIn(previous_state);
      server.seed(before, anItem('b', { project: 'other', state: 'held' }));
      const earlier = await server.client.emit({ event_type: 'earlier', project: 'kiln' });
      let answer: Promise<unknown> | undefined;
      const onHeader = () => {
        answer = server.client[rpc](REQUEST);
      };
      for await (const { event_type } of server.client.watch({}, { onHeader })) {
        expect([event_type, server.stored('work-items.json').items[0].state]).toEqual([event, state]);
        break;
      }

      const operator_action = {
        command,
        origin: 'host desk',
        previous_state,
        previous_reason: 'before',
        previous_settled_at: before.settled_at,
      };
      expect(await answer).toMatchObject({
        item: { id: 'a', state, reason, operator_action, preservation_ref: 'kept' },
      });
      const settled_at = state === 'cancelled' ? expect.not.stringMatching(SETTLED_AT) : undefined;
      const was = expect.objectContaining({ state: before.state, reason: before.reason });
      const closing = state === 'cancelled' ? { was } : undefined;
      expect(server.stored('work-items.json').items).toEqual([
        { ...before, state, reason, operator_action, settled_at, closing },
        expect.objectContaining({ id: 'b', state: 'held' }),
      ]);
      expect(server.foundry.events()).toMatchObject([
        { id: earlier.event_id },
        { event_type: event, payload: { item_id: 'a', state, reason } },
      ]);
    },
  );
});

describe.each([...ACTIONS, { rpc: 'resumeWorkItem', from: OPEN } as const])(
  '$rpc is refused, and changes nothing,',
  ({ rpc, from }) => {
    const call =
      (request = {}) =>
      () =>
        server.client[rpc]({ ...REQUEST, ...request });
    beforeEach(() => server.seed(itemIn(from[0] ?? '')));

    test.each(STATES.filter((state) => !(from as readonly string[]).includes(state)))(
      'for a %s item',
      (state) => {
        server.seed(itemIn(state));
        return server.expectRefusal('FAILED_PRECONDITION', call());
      },
    );

    test('for a blank origin or id', async () => {
      await server.expectRefusal('INVALID_ARGUMENT', call({ operator_origin: ' ' }));
      await server.expectRefusal('INVALID_ARGUMENT', call({ id: '' }));
    });

    test('for an unknown id', () => server.expectRefusal('NOT_FOUND', call({ id: 'ab' })));

    test('on a malformed ledger', () => {
      server.foundry.write('work-items.json', '{"items": [');
      return server.expectRefusal('FAILED_PRECONDITION', call());
    });

    test.each(['makeUnreadable', 'makeUnsavable'] as const)('after %s', (fault) => {
      server[fault]('work-items.json');
      return server.expectRefusal('INTERNAL', call());
    });
  },
);

test('Close needs a reason', () => {
  server.seed(itemIn('failed'));
  return server.expectRefusal('INVALID_ARGUMENT', () =>
    server.client.closeWorkItem({ ...REQUEST, reason: '\n' }),
  );
});

test('a write waits for the lock, and gives up naming its holder', async () => {
  server.seed(itemIn('queued'));
  const lock = await lockFile(join(server.foundry.home, 'work-items.lock'));
  await expect(server.client.holdWorkItem(REQUEST).finally(lock.release)).rejects.toMatchObject({
    code: 14,
    details: expect.stringContaining(`pid ${process.pid}`),
  });
});

test("Release of a stranded item drops the dependencies that did not land, and gives pacing's verdict", async () => {
  const stranded = anItem('a', {
    state: 'needs_decision',
    reason: 'waits on dead, which settled failed',
    settled_at: SETTLED_AT,
    depends_on: ['dead', 'gone', 'live'],
  });
  server.seed(stranded, anItem('dead', { state: 'failed' }), anItem('live', { state: 'held' }));
  expect((await server.client.releaseWorkItem(REQUEST)).item).toMatchObject({
    state: 'queued',
    reason: 'waits on live',
    depends_on: ['live'],
    settled_at: undefined,
  });
});

describe('ResumeWorkItem', () => {
  const resume = (request = {}) => server.client.resumeWorkItem({ ...REQUEST, ...request });

  test.each(OPEN)(
    'of a %s item queues an interactive task on its ref, and leaves the item open',
    async (state) => {
      const parent = itemIn(state, { kind: 'campaign_cycle', lane: 'campaign' });
      server.seed(parent, anItem('b', { state: 'held' }));
      const { item } = await resume({ depends_on: ['b'], not_before: '2099-01-01T00:00:00Z' });

      expect(item).toMatchObject({
        state: 'queued',
        kind: 'task',
        lane: 'interactive',
        objective: parent.objective,
        resumes: 'a',
        source: { kind: 'work_item', ref: 'a' },
        depends_on: ['b'],
        reason: 'not before 2099-01-01T00:00:00Z',
        operator_action: { command: 'resume', origin: 'host desk', previous_state: state },
      });
      expect(server.stored('work-items.json').items).toContainEqual(parent);
      expect(server.foundry.events()).toMatchObject([
        { event_type: 'execution_requested', payload: { base_ref: 'kept' } },
        { payload: { item_id: item?.id, resumes: 'a' } },
      ]);
    },
  );

  test.each([
    ['no ref', { disposition: undefined }],
    ['a ref that is gone', { disposition: { preservation_ref: 'gone' } }],
    ['a project that is not registered', { project: 'other' }],
  ])('of an item with %s is FAILED_PRECONDITION', (_what, fields) => {
    server.seed(itemIn('preserved', fields));
    return server.expectRefusal('FAILED_PRECONDITION', resume);
  });

  test.each([{ depends_on: ['nothing'] }, { not_before: 'soon' }, { not_before: '2030-02-30T00:00:00Z' }])(
    'with %j is INVALID_ARGUMENT',
    (request) => {
      server.seed(itemIn('preserved'));
      return server.expectRefusal('INVALID_ARGUMENT', () => resume(request));
    },
  );

  test('of a resumption that failed with no work starts from the work before it, and bars the rest of the lineage', async () => {
    server.seed(itemIn('preserved'), anItem('b', { state: 'failed', resumes: 'a' }));
    await server.expectRefusal('INVALID_ARGUMENT', () => resume({ id: 'b', depends_on: ['a'] }));
    await resume({ id: 'b' });
    expect(server.foundry.events()[0]?.payload.base_ref).toBe('kept');
    await server.expectRefusal('FAILED_PRECONDITION', resume);
  });

  test('five times at once queues one task', async () => {
    server.seed(itemIn('preserved'));
    const answers = await Promise.allSettled(Array.from({ length: 5 }, () => resume()));
    expect([
      answers.filter(({ status }) => status === 'fulfilled').length,
      server.stored('work-items.json').items.length,
    ]).toEqual([1, 2]);
  });
});
