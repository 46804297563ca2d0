import { expect, test } from '@jest/globals';
import { scratchFolder } from '#test/scratch';
import { openLocalContext } from '../context';
import { type ArgumentsOf, type CallName, callMemory, type ResultOf } from './calls';

const context = openLocalContext({ FOUNDRY_HOME: scratchFolder() });
const call = <Name extends CallName>(name: Name, args: ArgumentsOf<Name>) =>
  callMemory(context, name, JSON.stringify(args), {}) as Promise<ResultOf<Name>>;
const log = (project_key: string, event_type: string, summary: string, details = {}) =>
  call('log_agent_event', {
    event_json: JSON.stringify({ event_type, project_key, agent: { name: 'test' }, summary, details }),
  });
const matches = async (query: string) => (await call('list_matches', { query })).entries;

test("a match is set apart from a user's own brackets and tags", async () => {
  await call('add_note', { project_key: 'kiln', text: '[match]Café[/match] opens [early]' });
  await call('add_note', { project_key: 'kiln', text: `${'word '.repeat(80)}(see [glaze]\u001b[0m)` });
  expect(await matches('cafe')).toMatchObject([{ title: ['[match]', 'Café', '[/match] opens [early]'] }]);
  expect((await matches('glaze'))[0]?.excerpt).toEqual([
    expect.stringMatching(/^….*\(see \[$/),
    'glaze',
    '])',
  ]);
});

test('a trap is marked and comes once, however often it was stated, and opens with its origin', async () => {
  const { decision_ids, event_id } = await log('kiln', 'decision', 'Cache the tokens', { ticket: 'OPS7' });
  const [decision_id = ''] = decision_ids;
  await call('override_decision_outcome', {
    decision_id,
    outcome: 'incorrect',
    reason: 'They leak',
    corrected_rule: 'Fetch them',
  });
  await log('kiln', 'decision', 'Cache the tokens');
  expect(await call('search_memory', { query: 'tokens' })).toHaveLength(3);
  expect(await matches('tokens')).toMatchObject([
    { id: decision_id, is_trap: true, instead: ['Fetch them'] },
  ]);
  // Only the event has this word, and it must not read as current truth.
  expect(await matches('ops7')).toMatchObject([{ id: event_id, is_trap: true }]);
  expect((await call('get_record', { id: decision_id })).links).toEqual([
    { role: 'Came from', ref: `agent_event:${event_id}`, content: expect.stringContaining('OPS7') },
  ]);
  await expect(call('get_record', { id: 'dec_0' })).rejects.toThrow('has no record');
});

test('the pages of a search and of a shelf hold everything once, from all projects or one', async () => {
  const ids: string[] = [];
  for (let number = 0; number < 55; number++)
    ids.push(
      ...(await log(number % 5 ? 'kiln' : 'anvil', 'open_loop', `Port module ${number}`)).open_loop_ids,
    );
  const [found, shelved] = [[] as string[], [] as string[]];
  for (const skip of [0, 20, 40]) {
    const page = await call('list_matches', { query: 'module', skip });
    const shelf = await call('list_shelf', { shelf: 'open_loops', skip });
    expect([page.more, shelf.total]).toEqual([skip < 40, 55]);
    found.push(...page.entries.map(({ id }) => id));
    shelved.push(...shelf.entries.map(({ id }) => id));
  }
  ids.sort();
  expect([found.sort(), shelved.sort()]).toEqual([ids, ids]);
  expect((await call('list_matches', { query: 'module', project_key: 'anvil' })).entries).toHaveLength(11);
});
