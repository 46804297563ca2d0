import { appendFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import type { KnownEvent } from '#domain/events/catalogue';
import { runFolder } from '#stores/runs/run-folder';
import { RunJournal, Superseded } from '#stores/runs/run-journal';
import { anEvent, anItem, testStores } from '#test/records';
import type { Block } from './block';
import { runChain } from './engine';
import { HandedOver, Run } from './run';

const NEXT: KnownEvent = { event_type: 'task_run_started', payload: {} };
const done = (...events: KnownEvent[]) => ({ success: true, summary: 'ok', events });

const block = (name: string, fields: Partial<Block>) =>
  ({
    name,
    kind: 'observer',
    consumes: ['validation_requested'],
    execute: async () => done(),
    afterError: () => [],
    ...fields,
  }) as Block;

function setUp(throttle: 'full' | 'dry_run' = 'full') {
  const context = testStores();
  const root = anEvent({ event_type: 'validation_requested', throttle });
  const folder = runFolder(context.home, 'wi_1');
  const claim = async () => {
    const journal = new RunJournal(folder, root, context.log);
    await journal.claim('a worker');
    return new Run(context, anItem('wi_1'), journal, new AbortController().signal);
  };
  return { claim, folder, logged: () => [...context.log.read()].map(({ event }) => event.event_type) };
}

const executionsOf = ({ journal }: Run) => journal.history.completed.map(({ execution }) => execution);

test('consumers run in their order before the events that they emit, and a filter is honoured', async () => {
  const run = await setUp().claim();
  await runChain(run, [
    block('Later', { consumes: ['task_run_started'] }),
    block('First', { execute: async () => done(NEXT) }),
    block('Filtered', { accepts: () => false }),
    block('Second', {}),
  ]);
  expect(executionsOf(run).map(({ block_name }) => block_name)).toEqual(['First', 'Second', 'Later']);
});

test('a dry run simulates a mutator and runs an observer', async () => {
  const run = await setUp('dry_run').claim();
  const mutator = block('Mutator', {
    kind: 'mutator',
    simulate: () => [NEXT],
    execute: () => Promise.reject(new Error('ran')),
  });
  await runChain(run, [mutator, block('Observer', { consumes: ['task_run_started'] })]);
  expect(executionsOf(run).map(({ summary }) => summary)).toEqual(['simulated (dry run)', 'ok']);
});

test('a block is retried after a throw or a failure, and only its last try is recorded', async () => {
  const run = await setUp().claim();
  let tries = 0;
  const execute = async () => {
    if (++tries === 1) throw new Error('thrown');
    return { success: false, summary: `try ${tries}`, events: [NEXT] };
  };
  await runChain(run, [block('Flaky', { retry: { max_retries: 2, backoff_ms: 1 }, execute })]);
  expect(executionsOf(run)).toMatchObject([{ success: false, summary: 'try 3' }]);
  expect(run.journal.history.events).toHaveLength(2);
});

test('a successor repeats no finished block or step, also after a torn line, and the old claim records nothing', async () => {
  const { claim, folder, logged } = setUp();
  const work: string[] = [];
  const blocks = (interrupted: boolean) => [
    block('First', { execute: async () => (work.push('first') ? done(NEXT) : done()) }),
    block('Second', {
      consumes: ['task_run_started'],
      async execute(scope) {
        await scope.step('paid', () => void work.push('paid'));
        if (interrupted) throw new HandedOver();
        return done();
      },
    }),
  ];
  const first = await claim();
  await expect(runChain(first, blocks(true))).rejects.toThrow(HandedOver);
  appendFileSync(folder.journal, '{"type":"block_comp');
  await runChain(await claim(), blocks(false));

  await expect(first.journal.record({ type: 'step', key: 'late', value: 1 }, [anEvent()])).rejects.toThrow(
    Superseded,
  );
  expect(work).toEqual(['first', 'paid']);
  expect(logged()).toEqual([
    'block_started',
    'block_completed',
    'task_run_started',
    'block_started',
    'block_completed',
  ]);
});
