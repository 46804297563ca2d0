import { beforeAll, expect, test } from '@jest/globals';
import { createClient, Metadata } from 'nice-grpc';
import { ServerReflectionService } from 'nice-grpc-server-reflection';
import { ServerReflectionRequest } from 'nice-grpc-server-reflection/lib/proto/grpc/reflection/v1/reflection_pb.js';
import { FoundryDefinition, type WatchRequest, type WatchResponse } from '#proto/foundry';
import { codeOf } from '#test/contract';
import { TestFoundry } from '#test/foundry';
import { FIX, TestProject } from '#test/project';

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.start();
});

/** Watches until `count` events have come, calling `whenOpen` once the stream is positioned. */
async function watch(
  request: Partial<WatchRequest>,
  count: number,
  whenOpen: () => unknown = () => {},
): Promise<WatchResponse[]> {
  const events: WatchResponse[] = [];
  for await (const event of foundry.client.watch(request, { onHeader: whenOpen }))
    if (events.push(event) === count) break;
  return events;
}

test('every call needs the token', async () => {
  const client = createClient(FoundryDefinition, foundry.channel);
  const wrong = { metadata: Metadata({ authorization: 'Bearer wrong' }) };
  const calls = [
    client.status({}),
    client.status({}, wrong),
    client.watch({})[Symbol.asyncIterator]().next(),
  ];
  expect(await Promise.all(calls.map(codeOf))).toEqual([
    'UNAUTHENTICATED',
    'UNAUTHENTICATED',
    'UNAUTHENTICATED',
  ]);
});

test('reflection lists the services and describes each', async () => {
  const reflection = createClient(ServerReflectionService, foundry.channel);
  const services = ['foundry.Foundry', 'foundry.FoundryExtensions', 'grpc.health.v1.Health'];
  async function* requests() {
    yield new ServerReflectionRequest().setListServices('*');
    for (const service of services) yield new ServerReflectionRequest().setFileContainingSymbol(service);
  }
  const answers = [];
  for await (const answer of reflection.serverReflectionInfo(requests(), { metadata: foundry.metadata }))
    answers.push(answer.toObject());
  expect(answers[0]?.listServicesResponse?.serviceList.map(({ name }) => name)).toEqual(services);
  expect(answers.slice(1).map((answer) => answer.fileDescriptorResponse !== undefined)).toEqual([
    true,
    true,
    true,
  ]);
});

test('Watch filters by project, and resumes from a cursor with nothing lost or repeated', async () => {
  const emit = (project: string, n: number) =>
    foundry.client.emit({ event_type: 'something_happened', project, payload_json: `{"n":${n}}` });
  const [first] = await watch({ project: 'mine' }, 1, () => emit('theirs', 0).then(() => emit('mine', 1)));
  for (const n of [2, 3]) await emit('mine', n);
  const later = await watch({ project: 'mine', cursor: first?.cursor }, 2);
  expect([first, ...later].map((event) => event?.payload_json)).toEqual(['{"n":1}', '{"n":2}', '{"n":3}']);
});

test('Watch sends only the types of event that it is asked for', async () => {
  const events = await watch({ event_types: ['first_kind', 'third_kind'] }, 2, async () => {
    for (const event_type of ['first_kind', 'second_kind', 'third_kind'])
      await foundry.client.emit({ event_type, project: 'mine' });
  });
  expect(events.map(({ event_type }) => event_type)).toEqual(['first_kind', 'third_kind']);
});

test('an event from the middle of a chain is only logged', async () => {
  const project = await TestProject.create(foundry);
  const { event_id, work_item_id } = await foundry.client.emit({
    event_type: 'task_reviewed',
    project: project.name,
    payload_json: '{"verdict":"complete"}',
  });
  expect(work_item_id).toBe('');
  expect(await foundry.client.trace({ event_id })).toMatchObject({
    found: true,
    events: [{ event_id }],
    block_executions: [],
  });
});

test('Status and Trace show a run in progress, and Trace shows it afterwards', async () => {
  const project = await TestProject.create(foundry, { execute: `pause work; ${FIX}` });
  const item = await project.runWhile(async () => {
    const [workflow] = (await foundry.client.status({})).workflows;
    expect(workflow).toMatchObject({
      workflow_type: 'execution_requested',
      project: project.name,
      state: 'running',
    });
    expect(workflow?.task_blocks.at(-1)).toMatchObject({ name: 'Execute Task', state: 'running' });
    const partial = await foundry.client.trace({ event_id: workflow?.workflow_id });
    expect([partial.in_progress, partial.block_executions.at(-1)?.block_name]).toEqual([true, 'Run Setup']);
  });
  const {
    events: [root],
    block_executions: blocks,
    in_progress,
  } = await foundry.client.trace({ event_id: item.root_event_id });
  expect([in_progress, blocks.length, new Set(blocks.map(({ span_id }) => span_id)).size]).toEqual([
    false,
    8,
    8,
  ]);
  expect(blocks.every(({ parent_span_id }) => parent_span_id === root?.span_id)).toBe(true);
  expect((await foundry.client.status({})).workflows).toEqual([]);
  expect((await foundry.client.trace({ event_id: '../../token' })).found).toBe(false);
});

test('bad requests are refused, and nothing is recorded', async () => {
  const project = await TestProject.create(foundry);
  const task = { event_type: 'execution_requested', project: project.name, payload_json: '{"prompt":"x"}' };
  const logged = foundry.events().length;
  const calls = [
    { payload_json: '{' },
    { payload_json: '{"prompt":" "}' },
    { payload_json: JSON.stringify({ prompt: 'x'.repeat(1024 * 1024) }) },
    { payload_json: `{"prompt":"x","deep":${'['.repeat(64)}${']'.repeat(64)}}` },
    { payload_json: '{"prompt":"x","depends_on":["wi_none"]}' },
    { event_type: 'Not Snake' },
    { throttle: 7 },
    { source: { kind: 'robot', ref: 'r' } },
  ].map((change) => foundry.client.emit({ ...task, ...change }));
  const lists = [{ state: 'done' }, { source_kind: 'campaign' }].map((filter) =>
    foundry.client.listWorkItems(filter),
  );
  expect(await Promise.all([...calls, ...lists].map(codeOf))).toEqual(Array(10).fill('INVALID_ARGUMENT'));
  expect(await codeOf(foundry.client.getWorkItem({ id: 'wi_none' }))).toBe('NOT_FOUND');
  expect(foundry.events().length).toBe(logged);
});

test('a prompt of nearly 1 MiB reaches the agent whole', async () => {
  const project = await TestProject.create(foundry);
  const prompt = `Fix it. ${'word '.repeat(200_000)}end`;
  expect((await project.run({ prompt })).state).toBe('landed');
  expect(project.note('prompt-execute-1').includes(prompt)).toBe(true);
});
