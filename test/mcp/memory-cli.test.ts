import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { TestMcp } from '#test/mcp';
import { TestRepository } from '#test/repository';
import { writeFiles } from '#test/scratch';

let foundry: TestFoundry;
let repository: TestRepository;
let mcp: TestMcp;

beforeAll(async () => {
  foundry = await TestFoundry.prepare();
  repository = TestRepository.create(join(foundry.folder, 'Shop'), { 'a.txt': 'a' });
  mcp = await TestMcp.connect(foundry, repository.path);
});

const attempt = (...args: string[]) => foundry.cli(['memory', ...args], { cwd: repository.path });

async function memory(...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await attempt(...args);
  expect([code, stderr]).toEqual([0, '']);
  return stdout;
}

async function failure(...args: string[]): Promise<string> {
  const { code, stderr } = await attempt(...args);
  expect([code, stderr.trim().split('\n').length]).toEqual([1, 1]);
  return stderr;
}

test('a project is added by its folder, and gets an objective and strictness', async () => {
  expect(await memory('projects', 'list')).toContain('No project has memory yet');
  await memory('projects', 'add', '--objective', 'Sell books');
  await memory('projects', 'set-strict', 'shop');
  await memory('projects', 'set-objective', repository.path, 'Sell more books');
  expect(JSON.parse(await memory('projects', 'list', '--json'))).toMatchObject([
    { project_key: 'shop', objective: 'Sell more books', strict: true },
  ]);
  await memory('projects', 'set-strict', '.', 'off');
  expect(await mcp.call('get_project_state', { project_key: 'shop' })).toMatchObject({
    objective: 'Sell more books',
    strict: false,
  });
  expect(await failure('projects', 'set-strict', 'shpo')).toContain('did you mean "shop"');
});

test('an event file reads the same as Windows saves it, and its text stays text', async () => {
  const event = {
    event_type: ' Open_Loop',
    project_key: 'shop',
    agent: { name: 'owner' },
    summary: 'Mend \u001b[2Jthe <b>cart</b>',
  };
  const text = `\ufeff// for later\r\n${JSON.stringify(event, null, 1).replaceAll('\n', '\r\n')}`;
  writeFiles(foundry.folder, { 'event.json': Buffer.from(text, 'utf16le') });
  expect(await memory('log', join(foundry.folder, 'event.json'))).toContain('0 decisions and 1 loop');
  expect(await memory('state')).toContain('Mend the <b>cart</b>');
  expect(await memory('search', 'cart', '--project', '.')).toContain('open_loop');
  expect(await failure('note', '.', 'password=hunter22')).toContain('nothing was stored');
});

test('a loop is gated unless the operator overrides, and refs must exist even then', async () => {
  const [id] = (await mcp.log('shop', 'open_loop', 'Translate')).open_loop_ids;
  await mcp.call('claim_open_loop', { loop_id: id, owner: 'gone' });
  await memory('loop', 'release', id);
  expect(await memory('loop', 'list', '--owner', 'unassigned')).toContain(id);
  expect(await failure('loop', 'resolve', id)).toContain('Admissible');
  expect(await failure('loop', 'resolve', id, '--operator', '--evidence', 'receipt:rcp_0')).toContain(
    'does not exist',
  );
  expect(await memory('loop', 'resolve', id, '--operator')).toContain("on the operator's word");
  expect(foundry.read('memory/shop/journal.jsonl')).toContain('"by_operator":true');
});

test('decision commands act as the operator, whose word is not evidence for an agent', async () => {
  const logged = await mcp.log('shop', 'checkpoint', 'Chose', {
    details: { decisions: ['Cache prices', 'Use REST', 'Use gRPC'], open_loops: ['Price it'] },
  });
  const [wrong, old, current] = logged.decision_ids;
  const lesson = [
    '--corrected-rule',
    'Read them each time',
    '--recurrence-guard',
    'A test',
    '--severity',
    'High',
    '--applies-to',
    'a',
    '--applies-to',
    'b',
  ];
  await memory('decision', 'mark-wrong', wrong, ...lesson);
  expect(JSON.parse(await memory('decision', 'traps', 'shop', '--json'))).toMatchObject([
    {
      corrected_rule: 'Read them each time',
      recurrence_guard: 'A test',
      severity: 'high',
      applies_to: ['a', 'b'],
      grade: null,
    },
  ]);
  expect(await failure('decision', 'mark', current, 'validatd')).toContain('did you mean "validated"');
  await memory('decision', 'mark', current, 'validated');
  await memory('decision', 'supersede', old, '--by', current);
  expect(JSON.parse(await memory('decision', 'list', '--json'))).toMatchObject([
    { id: current, status: 'validated' },
  ]);
  const args = { loop_id: logged.open_loop_ids[0], evidence_refs: [`decision:${current}`] };
  expect(await mcp.refusal('mark_open_loop_resolved', args)).toContain(
    'has no outcome that rests on evidence',
  );
});

test('finding commands act as the operator', async () => {
  const ids = [];
  for (const statement of ['One', 'Two', 'Three', 'Four'])
    ids.push(
      (
        await mcp.call('propose_finding', {
          project_key: 'shop',
          finding_class: 'caveat',
          category: 'c',
          statement,
          severity: 'low',
        })
      ).finding_id,
    );
  await memory('finding', 'confirm', ids[0]);
  await memory('finding', 'resolve', ids[0]);
  await memory('finding', 'dismiss', ids[1], '--reason', 'Not so');
  await memory('finding', 'supersede', ids[2], '--by', ids[3]);
  const listed = async (...flags: string[]) =>
    JSON.parse(await memory('finding', 'list', 'shop', '--json', ...flags)).map(
      ({ status }: { status: string }) => status,
    );
  expect(await listed()).toEqual(['proposed', 'superseded', 'dismissed', 'resolved']);
  expect([await listed('--status', 'dismissed'), await listed('--class', 'gap')]).toEqual([
    ['dismissed'],
    [],
  ]);
});

test('export writes a Markdown tree and overwrites only its own files, and reindex changes no answer', async () => {
  await memory('note', 'shop', 'Staging', 'is', 'slow');
  const out = join(foundry.folder, 'out');
  for (const _time of [1, 2]) await memory('export', '--out', out);
  const read = (name: string) => readFileSync(join(out, 'shop', name), 'utf8');
  expect(read('traps.md')).toContain('- Corrected rule: Read them each time');
  expect(read('loops.md')).toContain('the \\<b\\>cart\\</b\\>');
  expect(read(`notes/${readdirSync(join(out, 'shop/notes'))[0]}`)).toContain('Staging is slow');
  writeFiles(out, { 'shop/loops.md': 'Mine\n' });
  expect(await failure('export', 'shop', '--out', out)).toContain('loops.md is not from an export');
  expect(read('loops.md')).toBe('Mine\n');
  writeFiles(repository.path, { 'foundry/flows/guide.md': '' });
  expect(await failure('export')).toContain("holds this repository's graph");

  const before = await memory('search', 'prices', '--json');
  expect(await memory('reindex')).toMatch(/^Indexed \d+ changes of shop\n$/);
  expect(await memory('search', 'prices', '--json')).toBe(before);
});
