import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { EXAMPLE_FILES } from '#domain/flows/example';
import { HostedFlow } from '#test/flows';
import { TestFoundry } from '#test/foundry';
import { filesIn } from '#test/scratch';

const ROW = '{"kind":"entity","type":"module","name":"new.ts","value":"new"}';
const CYCLE = 'foundry/cycles/write-guide.md';
const extractors = ['modules', 'second'];
let foundry: TestFoundry;

beforeAll(async () => {
  foundry = await TestFoundry.prepare();
});

/** The first extractor succeeds, so its rows show whether anything was kept. */
const withSecond = (script: string, timeout = '1m') => ({
  [CYCLE]: EXAMPLE_FILES[CYCLE]?.replace('[modules]', '[modules, second]') ?? '',
  'foundry/memory/extractors/second.md': `---\ncommand: sh second.sh\nmemory:\n  write: [module]\ntimeout: ${timeout}\n---\n\nMore.\n`,
  'foundry/memory/entities/table.md': '---\ntype: table\n---\n\nA table.\n',
  'foundry-memory/relations/module.ndjson': '{"name":"old.ts","value":"by hand"}\n',
  'second.sh': `echo '${ROW}'\n${script}\n`,
});

test.each([
  [
    'an exit code',
    withSecond('echo oops >&2; exit 3'),
    { failedExtractor: 'second', stderr: expect.stringContaining('oops') },
  ],
  [
    'a bad line',
    withSecond('echo "{"'),
    { failedExtractor: 'second', reason: expect.stringContaining('line 2') },
  ],
  [
    'a forbidden type',
    withSecond(`echo '${ROW.replace('module', 'table')}'`),
    { reason: expect.stringContaining('table') },
  ],
  [
    'a timeout',
    withSecond('trap "" TERM; while :; do sleep 1; done', '750ms'),
    { aborted: true, failedExtractor: 'second' },
  ],
  [
    'a failed save',
    { ...withSecond(''), 'foundry-memory/extracted': 'A file, where a folder is needed.' },
    { error: expect.stringContaining('could not be saved') },
  ],
])('%s fails the flow, and the graph keeps its bytes', async (_name, files, result) => {
  const flow = await HostedFlow.create(foundry, files);
  const graph = () => filesIn(join(flow.repository.path, 'foundry-memory'));
  const before = graph();
  await flow.start();
  await flow.begin('assay');
  expect(await flow.attempt('assay_run', { cycle: 'write-guide', extractors })).toMatchObject({
    flow_failed: true,
    ...result,
  });
  expect(graph()).toEqual(before);
  expect(await flow.call('workfile_get')).toMatchObject({ status: 'failed' });
  expect(await flow.attempt('memory_put', { type: 'module', name: 'a', value: 'b' })).toHaveProperty('error');
  expect(await flow.call('memory_list', { type: 'module' })).toHaveLength(1);
});

test('a failed flow goes on once its extractor is mended and the stage is retried', async () => {
  const flow = await HostedFlow.create(foundry, withSecond('exit 1'));
  await flow.start();
  await flow.begin('assay');
  expect(await flow.attempt('stage_end', { summary: 'Over' })).toMatchObject({ flow_failed: true });
  flow.repository.commit({ 'second.sh': 'true' });
  expect(await flow.attempt('orchestrate')).toEqual({
    error: expect.stringContaining('foundry_stage_retry'),
  });
  await flow.call('stage_retry');
  await flow.stage('assay');
  expect(await flow.call('orchestrate')).toMatchObject({ stage: 'forge:write-guide' });
});

test('a row that its extractor no longer reports goes, and one written by hand stays', async () => {
  const flow = await HostedFlow.create(foundry, withSecond(''));
  const names = async () =>
    (await flow.call('memory_list', { type: 'module' })).map(({ name }: { name: string }) => name);
  await flow.start();
  await flow.stage('assay');
  expect(await names()).toEqual(['new.ts', 'old.ts', 'src/app.ts', 'src/sum.ts']);
  await flow.call('orchestrate');
  await flow.call('workfile_delete', { confirm: true });
  flow.repository.commit({ 'second.sh': 'true' });
  await flow.cycle('write-guide');
  await flow.stage('assay');
  expect(await names()).toEqual(['old.ts', 'src/app.ts', 'src/sum.ts']);
});
