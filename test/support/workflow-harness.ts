// Runs any workflow in memory, and cuts it off after each entry of its journal in turn.

import { expect } from '@jest/globals';
import type { FoundryEvent } from '#domain/events/event';
import { valueAt } from '#domain/json';
import type { StepEntry } from '#domain/runs/journal';
import { RunHistory } from '#domain/runs/run-history';
import { Awaiting, Deferred, HandedOver } from '#operations/engine/interruptions';
import type { Journal, Run } from '#operations/engine/run';
import type { Step, StepResult } from '#operations/engine/step';
import type { Workflow } from '#operations/engine/workflow';

/**
 * What the outside world answers, by a step's key or by `key/part`. A function is called with the item's attempt, and
 * may throw. Whatever has no answer here runs for real.
 */
export type Script = Record<string, unknown>;

/** It is made afresh for each trial, so that its answers and its run may share state. */
export type Scenario<R extends Run> = () => {
  root: FoundryEvent;
  script: Script;
  open(journal: Journal, attempt: number): R;
};

class MemoryJournal implements Journal {
  readonly history: RunHistory;

  constructor(
    root: FoundryEvent,
    private readonly lines: string[],
    private readonly cutAfter: number,
  ) {
    this.history = new RunHistory(root);
    for (const line of lines) this.history.apply(JSON.parse(line));
  }

  assertOwner(): void {
    if (this.lines.length === this.cutAfter) throw new HandedOver();
  }

  async record(entry: StepEntry, events: FoundryEvent[]): Promise<void> {
    this.assertOwner();
    const line = JSON.stringify({ ...entry, outbox: { events, offsets: {} } });
    this.lines.push(line);
    this.history.apply(JSON.parse(line));
  }
}

function scripted(run: Run, answer: <T>(key: string, real: () => T | Promise<T>) => Promise<T>): void {
  const realStep = run.step.bind(run);
  run.step = <T>(
    options: Parameters<typeof realStep<T>>[0],
    action: (step: Step) => Promise<StepResult<T>>,
  ) =>
    realStep(options, (step) => {
      const { key } = step.history;
      const realOnce = step.once.bind(step);
      step.once = (name, part, events) => realOnce(name, () => answer(`${key}/${name}`, part), events);
      return answer(key, () => action(step));
    });
}

async function trial<R extends Run, T>(workflow: Workflow<R, T>, scenario: Scenario<R>, cutAfter: number) {
  const { root, script, open } = scenario();
  const lines: string[] = [];
  const asked: string[] = [];
  for (let attempt = 1, cut = cutAfter; ; ) {
    const journal = new MemoryJournal(root, lines, cut);
    const run = open(journal, attempt);
    scripted(run, async (key, real) => {
      if (!(key in script)) return real();
      asked.push(key);
      const answer = script[key];
      return typeof answer === 'function' ? answer(attempt) : answer;
    });
    try {
      const result = await workflow.execute(run);
      // The scheduler queues such an item again.
      if (valueAt(result, 'retry', 'attempt') === attempt) throw new Deferred('it is tried again');
      return {
        result,
        asked,
        entries: lines.length,
        unasked: Object.keys(script).filter((key) => !asked.includes(key)),
        history: journal.history,
      };
    } catch (error) {
      if (error instanceof HandedOver) cut = -1;
      else if (error instanceof Deferred || error instanceof Awaiting) attempt++;
      else throw error;
    }
  }
}

/** Ids and times differ from one trial to the next. */
const comparable = (value: unknown) =>
  JSON.parse(JSON.stringify(value).replace(/\b(evt|gth)_\w+|\d{4}-\d\d-\d\dT[\d:.]+Z/g, '*'));

/**
 * Expects every cut to end as the uncut run does: with the same result and events, and having asked the world the same
 * things once each. Returns what the uncut run came to.
 */
export async function cutAfterEachStep<R extends Run, T>(workflow: Workflow<R, T>, scenario: Scenario<R>) {
  const observed = ({ result, asked, history }: Awaited<ReturnType<typeof trial>>) =>
    comparable({
      result,
      asked,
      events: history.events.map(({ event_type, payload }) => [event_type, payload]),
    });
  const whole = await trial(workflow, scenario, -1);
  expect(whole.unasked).toEqual([]);
  for (let cutAfter = 1; cutAfter <= whole.entries; cutAfter++)
    expect({ cutAfter, ...observed(await trial(workflow, scenario, cutAfter)) }).toEqual({
      cutAfter,
      ...observed(whole),
    });
  const { steps, events } = whole.history;
  return {
    result: whole.result,
    steps: steps.map(({ key }) => key),
    events: events.slice(1).map(({ event_type }) => event_type),
  };
}
