import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { TestMcp } from '#test/mcp';
import { TestRepository } from '#test/repository';
import { until } from '#test/wait';

let foundry: TestFoundry;
let mcp: TestMcp;

const client = () => TestMcp.connect(foundry, foundry.folder, ['--tools', 'memory']);
const journalOf = (key: string) => join(foundry.home, 'memory', key, 'journal.jsonl');
const indexOf = (key: string) => join(foundry.home, 'memory-index', `${key}.2.sqlite`);
const loopsOf = async (project_key: string, through = mcp): Promise<string[]> =>
  (await through.call('get_open_loops', { project_key })).map(
    ({ description }: { description: string }) => description,
  );

beforeAll(async () => {
  foundry = await TestFoundry.prepare();
  mcp = await client();
});

test('of 20 processes that claim one loop, one wins', async () => {
  const rivals = await Promise.all(Array.from({ length: 20 }, client));
  for (const round of [1, 2, 3]) {
    const [loop_id] = (await mcp.log('race', 'open_loop', `Contested ${round}`)).open_loop_ids;
    const claims = await Promise.all(
      rivals.map((rival, index) => rival.attempt('claim_open_loop', { loop_id, owner: `agent-${index}` })),
    );
    const winners = claims.filter(({ isError }) => !isError).map(({ result }) => result.owner);
    expect(winners).toHaveLength(1);
    expect(claims.filter(({ result }) => result.message?.includes(`claimed by ${winners[0]};`))).toHaveLength(
      19,
    );
    expect(await mcp.call('get_open_loops', { project_key: 'race', owner: winners[0] })).toContainEqual(
      expect.objectContaining({ id: loop_id }),
    );
  }
  await Promise.all(rivals.map((rival) => rival.client.close()));
});

test('fault 19: eight clients write at once and some are killed, and every acknowledged write reads back', async () => {
  const writers = await Promise.all(Array.from({ length: 8 }, client));
  const acknowledged: string[] = [];
  const killed = new Set<TestMcp>();
  let writing = true;
  const written = writers.map(async (writer, index) => {
    try {
      for (let count = 0; writing; count++) {
        await writer.log('busy', 'open_loop', `Loop ${count} of writer ${index}`, {
          details: { output: 'x '.repeat(5000) },
        });
        acknowledged.push(`Loop ${count} of writer ${index}`);
      }
    } catch (error) {
      if (!killed.has(writer)) throw error;
    }
  });
  for (let round = 1; round <= 4; round++) {
    await until('more writes', () => acknowledged.length >= round * 60);
    // The one that last took the lock is the likeliest to be in the middle of a write.
    const holder = Number(/\d+/.exec(foundry.read('locks/memory-busy.lock')));
    const living = writers.filter((writer) => !killed.has(writer));
    const victim = living.find(({ pid }) => pid === holder) ?? (living[0] as TestMcp);
    killed.add(victim);
    process.kill(victim.pid, 'SIGKILL');
  }
  await until('more writes', () => acknowledged.length >= 300);
  writing = false;
  await Promise.all(written);

  const read = await loopsOf('busy', await client());
  expect(acknowledged.filter((description) => !read.includes(description))).toEqual([]);
  expect(read.length - acknowledged.length).toBeLessThanOrEqual(killed.size);
  rmSync(indexOf('busy'));
  expect(await loopsOf('busy')).toEqual(read);
});

test('a torn last line is dropped, and a whole one that lacks its end counts before the next decision', async () => {
  const [loop_id] = (await mcp.log('torn', 'open_loop', 'First')).open_loop_ids;
  appendFileSync(journalOf('torn'), '{"version":1,"seq":2,"records":[{"ki');
  await mcp.log('torn', 'open_loop', 'Second');
  expect(await loopsOf('torn')).toEqual(['First', 'Second']);

  await mcp.call('claim_open_loop', { loop_id, owner: 'dead' });
  writeFileSync(journalOf('torn'), readFileSync(journalOf('torn'), 'utf8').trimEnd());
  expect(await mcp.refusal('claim_open_loop', { loop_id, owner: 'late' })).toContain('claimed by dead');
});

test('the index is rebuilt when it is missing, damaged, behind, or ahead of a restored journal', async () => {
  const key = 'rebuilt';
  await mcp.log(key, 'open_loop', 'First');
  await loopsOf(key);
  const [oldJournal, oldIndex] = [readFileSync(journalOf(key)), readFileSync(indexOf(key))];
  await mcp.log(key, 'open_loop', 'Second');
  const damaged = Buffer.concat([oldIndex.subarray(0, 4096), Buffer.alloc(oldIndex.length - 4096, 'x')]);
  for (const bytes of [undefined, oldIndex, Buffer.from('no database at all'.repeat(100)), damaged]) {
    rmSync(indexOf(key));
    if (bytes) writeFileSync(indexOf(key), bytes);
    expect(await loopsOf(key)).toEqual(['First', 'Second']);
    expect(await mcp.call('search_memory', { query: 'second', project_key: key })).toHaveLength(2);
  }
  writeFileSync(journalOf(key), readFileSync(journalOf(key), 'utf8').replaceAll('Second', 'Other!'));
  expect(await loopsOf(key)).toEqual(['First', 'Other!']);
  writeFileSync(journalOf(key), oldJournal);
  expect(await loopsOf(key)).toEqual(['First']);
});

test.each([
  ['newer', '{"version":2}\n', 'format version 2'],
  ['spoilt', 'not an entry\n', 'line 2 is no entry'],
])('a %s journal is refused and left as it is, and other projects go on', async (key, line, cause) => {
  await mcp.log(key, 'open_loop', 'First');
  appendFileSync(journalOf(key), line);
  const before = readFileSync(journalOf(key), 'utf8');
  expect(await mcp.refusal('start_session', { project_key: key })).toContain(cause);
  expect(await mcp.refusal('get_project_state', { project_key: key })).toContain(cause);
  expect(readFileSync(journalOf(key), 'utf8')).toBe(before);
  expect(await mcp.log('sound', 'checkpoint', 'Fine')).toHaveProperty('event_id');
});

test("with --remote the tools and commands use the daemon's memory, and never a local one", async () => {
  const daemon = await TestFoundry.prepare();
  const api = await daemon.serve('api');
  const checkout = TestRepository.create(join(daemon.folder, 'folder'), { 'a.txt': 'a' });
  await daemon.client.registryAdd({
    name: 'named',
    path: checkout.path,
    stack: 'other',
    agent: 'claude',
    branch: 'main',
  });
  const env = { FOUNDRY_HOME: join(daemon.folder, 'laptop'), FOUNDRY_TOKEN: daemon.read('token').trim() };
  const remote = await TestMcp.connect(daemon, checkout.path, ['--remote'], env);
  expect(remote.client.getInstructions()).toContain('"named"');

  const [loop_id] = (await remote.log('named', 'open_loop', 'Kept by the daemon')).open_loop_ids;
  expect(daemon.read('memory/named/journal.jsonl')).toContain(
    `"tree":"${checkout.git('rev-parse', 'HEAD^{tree}')}"`,
  );
  const local = await TestMcp.connect(daemon, checkout.path);
  const calls = [
    ['get_open_loops', { project_key: 'named' }],
    ['get_decisions', { project_key: 'nobody' }],
    ['log_agent_event', { event_json: '{' }],
    ['mark_open_loop_resolved', { loop_id }],
  ] as const;
  for (const [name, args] of calls)
    expect(await remote.attempt(name, args)).toEqual(await local.attempt(name, args));
  const resolved = await daemon.cli(['memory', 'loop', 'resolve', loop_id, '--operator'], {
    env: { ...env, FOUNDRY_MEMORY: 'remote' },
  });
  expect([resolved.code, await loopsOf('named', local)]).toEqual([0, []]);

  const wrongToken = await daemon.cli(['mcp', '--remote'], { env: { ...env, FOUNDRY_TOKEN: 'wrong' } });
  expect([wrongToken.code, wrongToken.stderr]).toEqual([1, expect.stringContaining('the token is wrong')]);
  api.child.kill('SIGKILL');
  await api.finished;
  expect(await remote.refusal('start_session', { project_key: 'named' })).toContain('not reachable');
  expect(existsSync(env.FOUNDRY_HOME)).toBe(false);
});
