import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import type { Throttle } from '#domain/events/event';
import { traceOf } from '#domain/runs/trace';
import * as programs from '#host/programs';
import { runFolder } from '#stores/runs/run-folder';
import { RunJournal, Superseded } from '#stores/runs/run-journal';
import { inCheckout } from '#test/processes';
import { anEvent, testStores } from '#test/records';
import { scratchFolder } from '#test/scratch';
import { until } from '#test/wait';
import { cutAfterEachStep } from '#test/workflow-harness';
import type { Context } from '../context';
import { HandedOver } from './interruptions';
import { Run } from './run';
import { announce } from './step';
import { defineWorkflow } from './workflow';

// Only the build has the keeper.
jest.unstable_mockModule('#host/programs', () => ({
  ...programs,
  builtProgram: (name: string) => [process.execPath, inCheckout(`dist/${name}.cjs`)],
}));
const { runRepeatable } = await import('#host/processes/supervision');

const stores = testStores();
const context = { ...stores, redact: (text: string) => text } as unknown as Context;
let runs = 0;

/** Each call of the result is another worker, which takes the same run over. */
function newRun(throttle: Throttle = 'full') {
  const root = anEvent({ event_type: 'validation_requested', throttle });
  const folder = runFolder(stores.home, `wi_${++runs}`);
  const claim = async (version = 1) => {
    const journal = new RunJournal(folder, root, stores.log);
    await journal.claim('a worker', { name: 'test', version });
    return new Run(context, journal, folder);
  };
  const logged = () =>
    [...stores.log.read()]
      .filter(({ event }) => event.trace_id === root.trace_id)
      .map(({ event }) => event.event_type);
  return { claim, folder, logged };
}

const blocksOf = ({ journal }: Run) => traceOf(journal.history, 0).block_executions;

test('an upgrade may insert, remove and reorder steps, and none that has finished runs again', async () => {
  const names = fc.array(fc.constantFrom('Pin', 'Code', 'Check', 'Land'), { maxLength: 7 });
  const keysOf = (list: string[]) =>
    list.map((name, at) => `${name} ${list.slice(0, at).filter((each) => each === name).length}`);
  const property = fc.asyncProperty(names, names, fc.nat(7), async (before, after, finished) => {
    const { claim } = newRun();
    const ran: string[] = [];
    const runSteps = async (run: Run, list: string[], most: number) => {
      const values = [];
      for (const [at, key] of keysOf(list).entries()) {
        const action = async () => {
          if (at === most) throw new HandedOver();
          ran.push(key);
          return { value: key };
        };
        values.push(await run.step({ name: list[at] ?? '' }, action));
      }
      return values;
    };
    await runSteps(await claim(), before, finished).catch(() => {});
    expect(await runSteps(await claim(2), after, -1)).toEqual(keysOf(after));
    expect(ran).toEqual([...new Set([...keysOf(before).slice(0, finished), ...keysOf(after)])]);
  });
  await fc.assert(property, { numRuns: 40 });
});

test('a process that runs through such an upgrade is followed, and not launched again', async () => {
  const { claim } = newRun();
  const cwd = scratchFolder();
  const script = 'echo launch >> launches; until [ -e go ]; do sleep 0.05; done';
  const launch = {
    argv: ['/bin/sh', '-c', script],
    cwd,
    env: { PATH: process.env.PATH },
    deadline_ms: 60_000,
  };
  const plain = (run: Run, name: string) => run.step({ name }, async () => ({ value: name }));
  const code = (run: Run) =>
    run.step({ name: 'Code' }, async (step) => ({
      value: (await runRepeatable(step, 'agent', launch)).exit.exit_code,
    }));

  const first = await claim();
  for (const name of ['Pin', 'Removed', 'Moved']) await plain(first, name);
  const superseded = code(first).catch((error: unknown) => error);
  await until('it has launched', () => existsSync(join(cwd, 'launches')));
  const second = await claim(2);
  for (const name of ['Inserted', 'Moved', 'Also Inserted', 'Pin']) await plain(second, name);
  expect(await superseded).toBeInstanceOf(Superseded);
  writeFileSync(join(cwd, 'go'), '');

  expect(await code(second)).toBe(0);
  expect(readFileSync(join(cwd, 'launches'), 'utf8')).toBe('launch\n');
});

test('a run that a later version of its workflow has touched is refused, and left as it is', async () => {
  const { claim, folder } = newRun();
  await claim(3);
  const before = readFileSync(folder.journal, 'utf8');
  await expect(claim(2)).rejects.toThrow(/the test workflow in .* has format version 3.*upgrade Foundry/);
  expect(readFileSync(folder.journal, 'utf8')).toBe(before);
});

test('a dry run simulates the steps that say how, and runs the others', async () => {
  const run = await newRun('dry_run').claim();
  const real = async () => ({ value: 'real', summary: 'ran' });
  const values = [
    await run.step({ name: 'Look' }, real),
    await run.step({ name: 'Change', dryRun: () => ({ value: 'none' }) }, real),
  ];
  expect([values, blocksOf(run).map(({ summary }) => summary)]).toEqual([
    ['real', 'none'],
    ['ran', 'simulated (dry run)'],
  ]);
});

test('a failed step ends with the events of its recovery, and a successor gets the same value', async () => {
  const { claim, logged } = newRun();
  let tries = 0;
  const failing = (run: Run) =>
    run
      .step({ name: 'Check' }, () => Promise.reject(new Error(`try ${++tries}`)))
      .catch(
        run.recover((error) =>
          announce('issue_intake_completed', { success: false, summary: String(error) }),
        ),
      );
  const first = await claim();
  const values = [await failing(first), await failing(await claim())];
  expect(values).toEqual(Array(2).fill({ success: false, summary: 'Error: try 1' }));
  expect(blocksOf(first)).toMatchObject([
    { block_name: 'Check', success: false, summary: 'try 1', emitted_payloads: [values[0]] },
  ]);
  expect(logged()).toEqual(['block_started', 'block_completed', 'issue_intake_completed']);
});

test('a successor repeats no finished part, also after a torn line, and the old claim records nothing', async () => {
  const { claim, folder, logged } = newRun();
  let paid = 0;
  const code = (run: Run, interrupted: boolean) =>
    run.step({ name: 'Code' }, async (step) => {
      const value = await step.once('agent', () => ++paid);
      if (interrupted) throw new HandedOver();
      return { value };
    });
  const first = await claim();
  await expect(code(first, true)).rejects.toThrow(HandedOver);
  appendFileSync(folder.journal, '{"type":"step_end');
  expect(await code(await claim(), false)).toBe(1);
  await expect(first.step({ name: 'Late' }, async () => ({ value: 0 }))).rejects.toThrow(Superseded);
  expect(logged()).toEqual(['block_started', 'block_completed']);
});

test('the harness catches a workflow that acts outside its steps', async () => {
  const effects = new WeakMap<object, number>();
  const careless = defineWorkflow({ name: 'careless', version: 1 }, async (run: Run) => {
    effects.set(run.root, (effects.get(run.root) ?? 0) + 1);
    await run.step({ name: 'Only' }, async () => ({ value: 0 }));
    return effects.get(run.root);
  });
  const folder = { sessions: '/nowhere', stop: '/nowhere/stop' };
  await expect(
    cutAfterEachStep(careless, () => ({
      root: anEvent(),
      script: {},
      open: (journal) => new Run(context, journal, folder),
    })),
  ).rejects.toThrow('"result": 2');
});
