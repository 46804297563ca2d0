import { join } from 'node:path';
import { Readable } from 'node:stream';
import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { STATES, type WorkItem } from '#domain/work-items/work-item';
import { ContractServer } from '#test/contract';
import { anEvent, anItem } from '#test/records';
import { TestRepository } from '#test/repository';

const server = new ContractServer();
const REQUEST = { id: 'a', operator_origin: 'host desk', reason: 'Pears bruise', text: 'Use UTC' };
const OPEN = ['preserved', 'needs_decision', 'failed'];

let repository: TestRepository;
let landed_commit: string;
beforeAll(() => {
  repository = TestRepository.create(join(server.foundry.folder, 'kiln'), { 'a.txt': '' });
  landed_commit = repository.commit({ 'pear.txt': '' }, 'Add pear\n\nFoundry-Item: a');
  repository.git('switch', '--quiet', '--create', 'kept');
  repository.commit({ 'plum.txt': '' });
  repository.git('switch', '--quiet', 'main');
});
beforeEach(() =>
  server.foundry.write('registry.json', {
    version: 2,
    projects: [
      { name: 'kiln', path: repository.path, stack: 'other', agent: 'codex', repo: '', branch: 'main' },
    ],
  }),
);

const itemIn = (state: string, fields: Partial<WorkItem> = {}) =>
  anItem('a', {
    state: state as WorkItem['state'],
    disposition: state === 'landed' ? { landed_commit } : { preservation_ref: 'kept' },
    ...fields,
  });

const COMMANDS = [
  { rpc: 'landWorkItem', from: OPEN },
  { rpc: 'checkoutWorkItem', from: OPEN },
  { rpc: 'sayToWorkItem', from: ['submitted', 'queued', 'held', 'running'] },
  { rpc: 'undoWorkItem', from: ['landed'] },
] as const;
const call =
  (rpc: (typeof COMMANDS)[number]['rpc'], request = {}) =>
  () =>
    server.foundry.extensions[rpc]({ ...REQUEST, ...request });

describe.each(COMMANDS)('$rpc', ({ rpc, from }) => {
  beforeEach(() => server.seed(itemIn(from[0] ?? '')));

  test.each([...STATES])('takes a %s item, or refuses it and changes nothing', async (state) => {
    server.seed(itemIn(state));
    if ((from as readonly string[]).includes(state)) await expect(call(rpc)()).resolves.toBeDefined();
    else await server.expectRefusal('FAILED_PRECONDITION', call(rpc));
  });

  test('refuses a blank origin or id, an unknown id, and a malformed ledger', async () => {
    await server.expectRefusal('INVALID_ARGUMENT', call(rpc, { operator_origin: ' ' }));
    await server.expectRefusal('INVALID_ARGUMENT', call(rpc, { id: '' }));
    await server.expectRefusal('NOT_FOUND', call(rpc, { id: 'ab' }));
    server.foundry.write('work-items.json', '{"items": [');
    await server.expectRefusal('FAILED_PRECONDITION', call(rpc));
  });
});

describe.each(['landWorkItem', 'checkoutWorkItem'] as const)('%s is refused for', (rpc) => {
  const delivery = { branch: 'kept', commit: 'c' };
  test.each([
    ['no work', [itemIn('failed', { disposition: undefined })]],
    ['work that is gone', [itemIn('preserved', { disposition: { preservation_ref: 'gone' } })]],
    [
      'work that waits to be merged',
      [itemIn('preserved', { disposition: { preservation_ref: 'kept', delivery } })],
    ],
    [
      'work that is only in its workspace',
      [
        itemIn('failed', { resumes: 'b', disposition: { worktree: process.cwd(), worktree_removed: false } }),
        itemIn('preserved', { id: 'b' }),
      ],
    ],
    ['a project that is not registered', [itemIn('preserved', { project: 'other' })]],
    ['work that is being resumed', [itemIn('preserved'), anItem('b', { resumes: 'a' })]],
  ])('%s', (_what, items) => {
    server.seed(...items);
    return server.expectRefusal('FAILED_PRECONDITION', call(rpc));
  });
});

test('Land refuses a revision that is stale or is none, and work that trunk has', async () => {
  server.seed(itemIn('preserved'));
  await server.expectRefusal(
    'FAILED_PRECONDITION',
    call('landWorkItem', { revision: repository.git('rev-parse', 'main^{tree}') }),
  );
  for (const revision of ['kept', 'abc'])
    await server.expectRefusal('INVALID_ARGUMENT', call('landWorkItem', { revision }));
  await server.expectRefusal('INVALID_ARGUMENT', call('landWorkItem', { approver: 'two\nlines' }));
  server.seed(itemIn('preserved', { disposition: { preservation_ref: 'main' } }));
  await server.expectRefusal('FAILED_PRECONDITION', call('landWorkItem'));
});

test.each([
  ['landWorkItem', 'preserved'],
  ['undoWorkItem', 'landed'],
] as const)('%s five times at once queues one item, which needs no provider', async (rpc, state) => {
  server.seed(itemIn(state));
  await Promise.allSettled(Array.from({ length: 5 }, call(rpc)));
  const items = server
    .stored('work-items.json')
    .items.sort((a: WorkItem, b: WorkItem) => a.id.localeCompare(b.id));
  expect(items).toMatchObject([
    { id: 'a', state },
    { state: 'queued', approved_by: 'host desk' },
  ]);
  expect([items[1].provider, await call(rpc)()]).toMatchObject([undefined, { item: { id: items[1].id } }]);
});

test('Undo refuses no reason, a workflow, a commit that is not its own, and one that trunk has dropped', async () => {
  server.seed(itemIn('landed'));
  await server.expectRefusal('INVALID_ARGUMENT', call('undoWorkItem', { reason: ' ' }));
  const dropped = repository.git('commit-tree', 'main^{tree}', '-p', 'main', '-m', 'Gone\n\nFoundry-Item: a');
  for (const fields of [
    { kind: 'workflow' },
    ...[repository.git('rev-parse', 'main~'), dropped].map((commit) => ({
      disposition: { landed_commit: commit },
    })),
  ]) {
    server.seed(itemIn('landed', fields));
    await server.expectRefusal('FAILED_PRECONDITION', call('undoWorkItem'));
  }
});

test('Say refuses an empty or a long message, a used key, and an item that has no agent to tell', async () => {
  server.seed(itemIn('running', { messages: [{ text: 'Other', at: '', origin: '', key: 'used' }] }));
  for (const text of [' ', 'x'.repeat(8001)])
    await server.expectRefusal('INVALID_ARGUMENT', call('sayToWorkItem', { text }));
  await server.expectRefusal('ALREADY_EXISTS', call('sayToWorkItem', { idempotency_key: 'used' }));
  const roots = [
    { event_type: 'validation_requested' },
    { event_type: 'execution_requested', payload: { flow_run: { flow: 'guide' } } },
  ];
  for (const fields of [
    { hears_no_more: true } as const,
    ...roots.map((root) => ({ pending_root: anEvent(root) })),
  ]) {
    server.seed(itemIn('running', fields));
    await server.expectRefusal('FAILED_PRECONDITION', call('sayToWorkItem'));
  }
});

test.each([
  ['INVALID_ARGUMENT', { approved_work: { approval: { by: 'me' } } }],
  ['INVALID_ARGUMENT', { undoes_work: { item: 'a' } }],
  ['INVALID_ARGUMENT', { attached_files: [{ name: 'a.png', sha256: '0'.repeat(64) }] }],
  ['INVALID_ARGUMENT', { attached_files: [{ name: 'a.png', sha256: '../../token' }] }],
  ['INVALID_ARGUMENT', { attached_files: [{ name: '../a.png', sha256: '0'.repeat(64) }] }],
  ['INVALID_ARGUMENT', { agent_model: '--help' }],
  ['INVALID_ARGUMENT', { agent_effort: 'most' }],
  ['INVALID_ARGUMENT', { queue_priority: 101 }],
  ['FAILED_PRECONDITION', { onto_branch: 'kept~1' }],
])('Emit is %s for a task with %j', (code, payload) =>
  server.expectRefusal(code, () =>
    server.client.emit({
      event_type: 'execution_requested',
      project: 'kiln',
      payload_json: JSON.stringify({ prompt: 'Fix it', ...payload }),
    }),
  ),
);

test('AddAttachment refuses more than 25 MiB', () =>
  server.expectRefusal('INVALID_ARGUMENT', () =>
    server.foundry.extensions.addAttachment(
      Readable.from(Array(26).fill({ data: Buffer.alloc(1024 * 1024) })),
    ),
  ));

test('GetReport and ListWorkItems refuse a time that is none, and GetReport an unknown project', async () => {
  await server.expectRefusal('INVALID_ARGUMENT', () =>
    server.foundry.extensions.getReport({ since: 'last night' }),
  );
  await server.expectRefusal('INVALID_ARGUMENT', () => server.client.listWorkItems({ since: 'last night' }));
  await server.expectRefusal('NOT_FOUND', () => server.foundry.extensions.getReport({ project: 'other' }));
});

test('Close leaves a lineage and its successor alone unless asked, and keeps the branches that a successor needs', async () => {
  const lineage = [
    itemIn('preserved'),
    anItem('b', { state: 'failed', resumes: 'a' }),
    anItem('c', { resumes: 'b', earlier: ['a', 'b'] }),
  ];
  const statesAfter = async (request: object) => {
    server.seed(...lineage);
    const { item } = await server.client.closeWorkItem({ ...REQUEST, ...request });
    return [item?.successor, ...server.stored('work-items.json').items.map(({ state }: WorkItem) => state)];
  };
  expect(await statesAfter({})).toEqual(['c', 'cancelled', 'failed', 'queued']);
  expect(await statesAfter({ whole_lineage: true })).toEqual(['c', 'cancelled', 'cancelled', 'queued']);
  expect(await statesAfter({ stop_successor: true })).toEqual([
    undefined,
    'cancelled',
    'failed',
    'cancelled',
  ]);
  server.seed(...lineage);
  await server.expectRefusal('FAILED_PRECONDITION', () =>
    server.client.closeWorkItem({ ...REQUEST, delete_branches: true }),
  );
});
