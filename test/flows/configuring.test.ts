import { expect, test } from '@jest/globals';
import { HostedFlow } from '#test/flows';
import { TestFoundry } from '#test/foundry';

const page = (id: string, settings: string, body = 'Text.') => ({
  name: id,
  body: `---\nid: ${id}\nname: ${id}\n${settings}\n---\n\n${body}\n`,
});

test('a flow and its types are written by tools on a config branch, and squashed', async () => {
  const flow = await HostedFlow.create(await TestFoundry.prepare());
  const poem = page('poem', 'file-patterns: ["poems/*.md"]');
  expect(await flow.attempt('config_create_artefact_type', poem)).toEqual({
    error: expect.stringContaining('config'),
  });
  await flow.call('git_branch', { kind: 'config', description: 'Poèmes' });
  expect(
    await flow.call('config_validate_artefact_type', page('page', 'file-patterns: ["guides/**"]')),
  ).toMatchObject({ ok: false });
  const definitions = [
    ['artefact_type', poem],
    ['appraiser', page('poet', '')],
    ['cycle', page('rhyme', 'output-type: poem')],
    ['flow', page('verse', '', '## Cycles\n\n- rhyme')],
  ] as const;
  for (const [kind, definition] of definitions)
    expect(await flow.call(`config_create_${kind}`, definition)).toMatchObject({ ok: true });
  expect(await flow.call('config_create_artefact_type', poem)).toMatchObject({ ok: false });
  await flow.call('config_add_law', {
    name: 'brief',
    body: 'Ten lines.',
    target: { kind: 'type-specific', typeId: 'poem' },
  });
  await flow.call('config_edit_law', { id: 'brief', body: 'Three lines.' });

  await flow.call('memory_create_entity_type', { name: 'word', body: 'A word.' });
  await flow.call('memory_create_edge_type', {
    name: 'rhymes',
    sources: ['word'],
    targets: 'any',
    body: 'They rhyme.',
  });
  await flow.call('extractor_create', {
    name: 'words',
    command: 'true',
    memoryWrite: ['word'],
    body: 'Words.',
  });
  await flow.call('memory_rename_edge_type', { from: 'rhymes', to: 'echoes' });
  expect(await flow.call('memory_drop_edge_type', { name: 'echoes' })).toEqual({
    requiresConfirm: true,
    preview: { rows: 0 },
  });
  flow.repository.git('add', '--all');
  flow.repository.git('commit', '-qm', 'Add words');
  await flow.call('git_finish', { message: 'Add poems', confirm: true });

  expect(flow.repository.branches).toEqual(['main']);
  expect(await flow.call('config_flow', { flowId: 'verse' })).toMatchObject({ cycles: ['rhyme'] });
  expect((await flow.call('config_laws', { typeId: 'poem' })).at(-1)).toMatchObject({
    id: 'brief',
    text: 'Three lines.',
  });
  expect(await flow.call('memory_validate')).toMatchObject({ ok: true });
});

test('snapshots are listed, pruned by age and deleted, only once confirmed', async () => {
  const flow = await HostedFlow.create(await TestFoundry.prepare());
  await flow.call('git_branch', { kind: 'config', description: 'Tone' });
  await flow.call('git_branch', { kind: 'dry-run', flowId: 'guide', description: 'Nothing' });
  const { runId } = await flow.call('git_finish', { message: 'Nothing ran', confirm: true });
  await flow.call('snapshot_prune', { olderThanDays: 1, confirm: true });
  await flow.attempt('snapshot_delete', { runId });
  expect(await flow.call('snapshot_list')).toMatchObject([{ runId }]);
  await flow.call('snapshot_delete', { runId, confirm: true });
  expect(await flow.call('snapshot_list')).toEqual([]);
});
