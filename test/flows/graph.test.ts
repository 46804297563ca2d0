import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { beforeAll, expect, test } from '@jest/globals';
import { HostedFlow } from '#test/flows';
import { TestFoundry } from '#test/foundry';
import { atEnd } from '#test/scratch';

let foundry: TestFoundry;

beforeAll(async () => {
  foundry = await TestFoundry.prepare();
});

const ROWS = {
  'foundry/memory/entities/table.md': '---\ntype: table\n---\n\nA table.\n',
  'foundry/memory/edges/refers.md': '---\ntype: refers\nsources: [table]\ntargets: [table]\n---\n\nA key.\n',
  'foundry-memory/relations/table.ndjson':
    '{"name":"orders","value":"What customers bought"}\n{"name":"users","value":"People who sign in"}\n',
  'foundry-memory/relations/refers.ndjson':
    '{"from_name":"orders","from_type":"table","to_name":"users","to_type":"table"}\n',
};

/** Stands in for the model: a text lies on one axis if it speaks of people, and else on the other. */
async function embedder(refuses: (request: number, input: string[]) => number | undefined) {
  const keys: (string | undefined)[] = [];
  const server = createServer(async (request, response) => {
    const { input } = (await json(request)) as { input: string[] };
    response.statusCode = refuses(keys.push(request.headers.authorization), input) ?? 200;
    const data = input.map((text, index) => ({
      index,
      embedding: /people|human/i.test(text) ? [1, 0] : [0, 1],
    }));
    response.end(JSON.stringify({ data: data.reverse() }));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  atEnd(() => void server.close());
  const baseURL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return { keys, model: { model: 'axes', dimensions: 2, baseURL } };
}

test('SQL reads, and never writes', async () => {
  const flow = await HostedFlow.create(foundry, ROWS);
  const select = { sql: 'SELECT name FROM ent_table ORDER BY 1' };
  for (const sql of [
    'DELETE FROM ent_table',
    'SELECT 1; DROP TABLE ent_table',
    'WITH a AS (SELECT 1) DELETE FROM ent_table',
  ])
    expect(await flow.attempt('memory_query', { sql })).toHaveProperty('error');
  expect(await flow.call('memory_query', select)).toMatchObject({
    headers: ['name'],
    rows: [['orders'], ['users']],
  });
});

test('a query that never ends is ended', async () => {
  const flow = await HostedFlow.create(foundry, ROWS);
  const sql = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n';
  expect(await flow.attempt('memory_query', { sql })).toEqual({ error: expect.stringContaining('5') });
});

test('a cycle sees and writes only the types that it names', async () => {
  const flow = await HostedFlow.create(foundry, ROWS);
  await flow.start();
  await flow.stage('assay');
  await flow.begin('forge');
  expect(await flow.call('memory_list', { type: 'table' })).toEqual([]);
  expect((await flow.call('memory_search', { query_text: 'customers' })).results).toEqual([]);
  expect(await flow.attempt('memory_query', { sql: 'SELECT * FROM ent_table' })).toHaveProperty('error');
  expect(await flow.attempt('memory_put', { type: 'table', name: 'a', value: 'b' })).toHaveProperty('error');
  await flow.call('memory_put', { type: 'module', name: 'a', value: 'b' });
  flow.write({ 'guides/a.md': '# A\n' });
  await flow.call('stage_end', { summary: 'Forged' });
  expect(await flow.call('orchestrate')).toMatchObject({ stage: 'quench:write-guide' });
});

test('a rename reaches rows and edges, and a drop shows its cascade first', async () => {
  const flow = await HostedFlow.create(foundry, ROWS);
  await flow.call('git_branch', { kind: 'config', description: 'Types' });
  await flow.call('memory_rename_entity_type', { from: 'table', to: 'relation' });
  expect((await flow.call('memory_neighbours', { type: 'relation', name: 'users' })).edges).toMatchObject([
    { from_type: 'relation', from_name: 'orders' },
  ]);
  expect(JSON.stringify(await flow.attempt('memory_drop_entity_type', { name: 'relation' }))).toContain(
    'cascadeDrop',
  );
  expect(await flow.call('memory_list', { type: 'relation' })).toHaveLength(2);
  await flow.call('memory_drop_entity_type', { name: 'relation', confirm: true });
  expect(flow.repository.read('foundry/memory/edges/refers.md')).toBeUndefined();
  expect(await flow.call('memory_validate')).toMatchObject({ ok: true });
});

test('search goes by words until there is a model, and then by meaning', async () => {
  const { keys, model } = await embedder((request) => (request === 1 ? 503 : undefined));
  const flow = await HostedFlow.create(foundry, ROWS, { FOUNDRY_EMBEDDINGS_API_KEY: 'dummy-key' });
  expect(await flow.call('memory_search', { query_text: 'customers' })).toMatchObject({
    results: [{ name: 'orders' }],
    note: expect.stringContaining('by words'),
  });
  await flow.call('git_branch', { kind: 'config', description: 'Model' });
  await flow.call('memory_change_embedding_model', model);
  expect((await flow.call('memory_search', { query_text: 'humans', k: 1 })).results).toMatchObject([
    { name: 'users' },
  ]);
  expect(new Set(keys)).toEqual(new Set(['Bearer dummy-key']));
  expect(flow.repository.git('diff', 'main')).not.toContain('dummy-key');
});

test('a change of model that fails on one row writes nothing', async () => {
  const { model } = await embedder((_request, input) => (input.join().includes('People') ? 400 : undefined));
  const flow = await HostedFlow.create(foundry, ROWS);
  await flow.call('git_branch', { kind: 'config', description: 'Model' });
  expect(await flow.attempt('memory_change_embedding_model', model)).toEqual({
    error: expect.stringContaining('400'),
  });
  expect(flow.repository.git('status', '--porcelain')).toBe('');
  expect(flow.repository.git('rev-parse', 'HEAD')).toBe(flow.repository.trunk);
});

test('a schema with no format opens, and a newer one is refused for reading and for writing', async () => {
  const flow = await HostedFlow.create(await TestFoundry.prepare());
  const file = 'foundry/memory/schema.json';
  const schema = JSON.parse(flow.repository.read(file) ?? '');
  await flow.start();
  const row = { type: 'module', name: 'a.ts', value: 'exports a' };
  flow.write({ [file]: JSON.stringify({ ...schema, format: undefined }) });
  await flow.call('memory_put', row);
  flow.write({ [file]: JSON.stringify({ format: schema.format + 1 }) });
  expect([
    await flow.attempt('memory_list', { type: 'module' }),
    await flow.attempt('memory_put', row),
  ]).toEqual(Array(2).fill({ error: expect.stringContaining('format version 2') }));
});
