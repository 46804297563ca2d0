import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { HostedFlow } from '#test/flows';
import { TestFoundry } from '#test/foundry';
import { TestMcp } from '#test/mcp';

const file = 'guides/sums.md';
const GUIDE = { [file]: '# Sums\n\nsrc/sum.ts adds.\n' };
let foundry: TestFoundry;

beforeAll(async () => {
  foundry = await TestFoundry.prepare();
});

test('a project with flows has 65 more tools', async () => {
  const { repository } = await HostedFlow.create(foundry);
  const { client } = await TestMcp.connect(foundry, repository.path, ['--tools', 'flow,graph']);
  expect((await client.listTools()).tools).toHaveLength(65);
});

test('two cycles with an assay, a failing validator, a wont-fix and a deadlock end in a commit that verifies', async () => {
  const flow = await HostedFlow.create(foundry);
  const { repository } = flow;
  await flow.start();
  await flow.stage('assay');
  expect(await flow.call('memory_get', { type: 'module', name: 'src/sum.ts' })).toMatchObject({
    value: 'exports add',
  });
  await flow.stage('forge', () => flow.write({ [file]: 'No title.\n' }));
  await flow.stage('quench');
  const [untitled] = await flow.call('feedback_list');
  expect(untitled).toMatchObject({ file, tag: 'law:short-title:width', state: 'open' });
  await flow.stage('forge', async () => {
    expect(await flow.attempt('feedback_wontfix', { id: untitled.id, reason: 'No' })).toHaveProperty('error');
    flow.write(GUIDE);
    await flow.call('feedback_action', { id: untitled.id });
  });
  await flow.stage('quench');
  let id = '';
  await flow.stage('appraise', async () => {
    ({ id } = await flow.call('feedback_add', { file, tag: 'law:plain-words', text: 'What is a sum?' }));
  });
  await flow.stage('forge', () => flow.call('feedback_wontfix', { id, reason: 'Everyone knows' }));
  await flow.stage('quench');
  await flow.stage('appraise', () =>
    flow.call('feedback_resolve', { id, resolution: 'rejected', reason: 'I do not' }),
  );
  await flow.stage('human-appraise', async () => {
    expect(await flow.call('feedback_list')).toContainEqual(
      expect.objectContaining({ id, state: 'deadlocked' }),
    );
    await flow.call('feedback_resolve', { id, resolution: 'approved', reason: 'It is plain' });
  });
  expect(await flow.call('orchestrate')).toMatchObject({ action: 'done', next_cycles: ['summarise'] });

  await flow.call('workfile_delete', { confirm: true });
  await flow.cycle('summarise');
  await flow.stage('forge', () => flow.write({ 'GUIDES.md': `- [Sums](${file})\n` }));
  await flow.stage('appraise');
  expect(await flow.call('orchestrate')).toMatchObject({ action: 'done' });
  const { hash, archiveBranch } = await flow.call('git_finish', { message: 'Explain sums', confirm: true });

  expect(repository.trunk).toBe(hash);
  expect(repository.branches).toEqual([archiveBranch, 'main']);
  expect(repository.filesAt().filter((path) => path.startsWith('WORK'))).toEqual([]);
  const verify = () => foundry.cli(['attest', 'verify', 'main', '--project', repository.path]);
  expect(await verify()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('overruled law:plain-words'),
  });
  flow.write({ [file]: '# Sums\n\nNobody appraised this.\n' });
  repository.git('commit', '-qa', '--amend', '--no-edit');
  expect(await verify()).toMatchObject({ code: 1, stdout: expect.stringContaining(file) });
});

test.each([
  ['an untracked file', (flow: HostedFlow) => flow.write({ 'stray.txt': 'x' })],
  [
    'a staged file',
    (flow: HostedFlow) => [
      flow.write({ 'stray.txt': 'x' }),
      flow.repository.git('add', 'stray.txt'),
      rmSync(join(flow.repository.path, 'stray.txt')),
    ],
  ],
  ['a commit', (flow: HostedFlow) => flow.repository.commit({ 'stray.txt': 'x' })],
])('forge may not leave %s outside its patterns', async (_name, stray) => {
  const flow = await HostedFlow.create(foundry);
  await flow.start();
  await flow.stage('assay');
  await flow.stage('forge', () => [flow.write(GUIDE), stray(flow)]);
  expect(await flow.attempt('orchestrate')).toMatchObject({
    action: 'violation',
    error: 'unexpected_files',
    affected_files: ['stray.txt'],
  });
  expect(await flow.attempt('orchestrate')).toMatchObject({ action: 'blocked' });
});

async function forged(files = GUIDE): Promise<HostedFlow> {
  const flow = await HostedFlow.create(foundry);
  await flow.start();
  await flow.stage('assay');
  await flow.stage('forge', () => flow.write(files));
  return flow;
}

test('a stage cannot edit away its judges, or their feedback', async () => {
  const flow = await forged({ [file]: 'No title.\n' });
  await flow.stage('quench');
  await flow.stage('forge', () =>
    flow.write({
      'WORK.md': flow.repository.read('WORK.md')?.replace(/^.*- (quench|appraise):.*\n/gm, '') ?? '',
      'WORK.feedback.yaml': 'items: []\n',
    }),
  );
  expect(await flow.call('orchestrate')).toMatchObject({ stage: 'quench:write-guide' });
  expect(await flow.call('feedback_list')).toMatchObject([{ state: 'open' }]);
});

test('an artefact that is edited after its quench goes no further', async () => {
  const flow = await forged();
  await flow.stage('quench');
  const { stage, cycle, token } = await flow.call('orchestrate');
  flow.repository.commit({ [file]: 'No title.\n' });
  expect(await flow.attempt('stage_begin', { stage, cycle, token })).toEqual({
    error: expect.stringContaining(file),
  });
  expect(await flow.call('orchestrate')).toMatchObject({ action: 'violation', recoverable: true });
  flow.repository.commit(GUIDE);
  await flow.begin('appraise');
});

test('the artefact of a cycle that was given up does not land with the next; an attested branch verifies', async () => {
  const flow = await forged({ 'guides/bad.md': '# Unjudged\n' });
  await flow.call('orchestrate');
  await flow.call('workfile_delete', { confirm: true });
  await flow.cycle('write-guide');
  for (const base of ['assay', 'forge', 'quench', 'appraise'])
    await flow.stage(base, () => base === 'forge' && flow.write(GUIDE));
  await flow.call('orchestrate');
  const finish = { message: 'Explain sums', confirm: true };
  expect(await flow.attempt('git_finish', finish)).toEqual({
    error: expect.stringContaining('guides/bad.md'),
  });

  flow.repository.git('rm', '-q', 'guides/bad.md');
  flow.repository.git('commit', '-qm', 'Drop it');
  const { attestedBranch } = await flow.call('attest', finish);
  expect(await flow.call('attestation_verify', { ref: attestedBranch })).toMatchObject({ verified: true });
  expect(
    flow.repository.filesAt(attestedBranch).filter((path) => /^(WORK|ATTEST|guides)/.test(path)),
  ).toEqual([file]);
});

test('a token outlives its server, and works once', async () => {
  const flow = await HostedFlow.create(foundry);
  await flow.start();
  const { stage, cycle, token } = await flow.call('orchestrate');
  const successor = await TestMcp.connect(foundry, flow.repository.path);
  expect(await successor.call('foundry_stage_begin', { stage, cycle, token })).toMatchObject({ ok: true });
  await flow.call('stage_end', { summary: 'Over' });
  expect(await flow.attempt('stage_begin', { stage, cycle, token })).toHaveProperty('error');
});

test('a validator that crashes in silence passes nothing', async () => {
  const flow = await HostedFlow.create(foundry, { 'foundry/tools/title-width.mjs': 'process.exit(3);' });
  await flow.start();
  await flow.stage('assay');
  await flow.stage('forge', () => flow.write(GUIDE));
  await flow.stage('quench');
  expect(await flow.call('orchestrate')).toMatchObject({
    action: 'blocked',
    reason: expect.stringContaining('short-title:width'),
  });
});

test('a dry run leaves its config branch as it was, and a whole snapshot', async () => {
  const flow = await HostedFlow.create(foundry);
  const { repository } = flow;
  await flow.call('git_branch', { kind: 'config', description: 'Tone' });
  await flow.call('config_add_law', {
    name: 'calm',
    body: 'Never shout.',
    target: { kind: 'global', file: 'tone.md' },
  });
  const before = repository.git('rev-parse', 'config/tone');
  await flow.start('dry-run');
  await flow.stage('assay');
  await flow.stage('forge', () => flow.write(GUIDE));
  await flow.stage('quench');
  await flow.stage('appraise');
  await flow.attempt('feedback_action', { id: 'none' });
  await flow.call('orchestrate');
  const { runId, snapshotPath } = await flow.call('git_finish', { message: 'It works', confirm: true });

  expect(repository.branches).toEqual(['config/tone', 'main']);
  expect(repository.git('rev-parse', 'HEAD')).toBe(before);
  expect(repository.git('status', '--porcelain')).toBe('');
  expect(await flow.call('snapshot_show', { runId })).toMatchObject({
    missing: [],
    metadata: { exitReason: 'done' },
  });
  const trace = readFileSync(join(repository.path, '.snapshots', runId, 'trace.jsonl'), 'utf8');
  expect(snapshotPath).toContain(runId);
  expect(trace).toMatch(/foundry_orchestrate[\s\S]*foundry_feedback_action.*"error"/);
  expect(trace).not.toMatch(/eyJ[\w-]+\.[\w-]{20}/);
});
