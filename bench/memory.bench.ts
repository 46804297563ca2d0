import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { say } from '#test/chaos/run';
import { TestFoundry } from '#test/foundry';
import { TestMcp } from '#test/mcp';
import { seeded } from '#test/seeded';
import { median, timed } from './measure';

const RECORDS = 100_000;
const VOCABULARY = 20_000;
const project_key = 'large';

const random = seeded(7);
/** Word n is about n times rarer than the first, as in real text. */
const word = () => `w${Math.floor(VOCABULARY ** random()).toString(36)}`;
const words = (count: number) => Array.from({ length: count }, word).join(' ');

test('memory answers quickly with 100,000 records', async () => {
  const foundry = await TestFoundry.prepare();
  const connect = () => TestMcp.connect(foundry, foundry.folder);
  const mcp = await connect();
  const writes: number[] = [];
  const decisions: string[] = [];
  for (let records = 0; records < RECORDS; ) {
    const details = {
      output: words(25),
      decisions: [words(15), words(15)],
      open_loops: [words(15), words(15)],
    };
    const [ms, logged] = await timed(() =>
      mcp.log(project_key, 'verification_result', words(15), { details }),
    );
    writes.push(ms);
    records += 1 + logged.decisions_created + logged.open_loops_created;
    decisions.push(logged.decision_ids[0]);
  }
  // Every list of the state is full.
  const evidence_refs = [
    `agent_event:${(await mcp.log(project_key, 'checkpoint', 'Proof', { details: { output: 'red' } })).event_id}`,
  ];
  for (const decision_id of decisions.slice(0, 200)) {
    await mcp.call('mark_decision_outcome', {
      decision_id,
      outcome: 'incorrect',
      corrected_rule: words(15),
      evidence_refs,
    });
    for (const finding_class of ['gap', 'caveat']) {
      const { finding_id } = await mcp.call('propose_finding', {
        project_key,
        finding_class,
        category: 'c',
        statement: words(15),
        severity: 'low',
      });
      await mcp.call('confirm_finding', { finding_id, evidence_refs });
    }
  }

  const sample = async (times: number, action: () => Promise<unknown>) => {
    const taken: number[] = [];
    for (let time = 0; time < times; time++) taken.push((await timed(action))[0]);
    return taken.sort((a, b) => a - b);
  };
  const search = await sample(500, () =>
    mcp.call('search_memory', { project_key, query: words(1 + Math.floor(random() * 3)) }),
  );
  const commonest = await sample(10, () => mcp.call('search_memory', { project_key, query: 'w1' }));
  const state = await sample(100, () => mcp.call('get_project_state', { project_key }));
  const firstCall = async () => (await connect()).call('get_project_state', { project_key });
  const cold = await sample(10, firstCall);
  rmSync(join(foundry.home, 'memory-index'), { recursive: true });
  const [rebuild] = await timed(firstCall);

  const ms = (value = 0) => `${value.toFixed(1)} ms`;
  say(
    `journal: ${(statSync(join(foundry.home, 'memory', project_key, 'journal.jsonl')).size / 1e6).toFixed(0)} MB`,
  );
  say(`log_agent_event: median ${ms(median(writes.slice(-1000)))}`);
  say(
    `search_memory: median ${ms(median(search))}, 95th percentile ${ms(search[475])}, the commonest word ${ms(median(commonest))}`,
  );
  say(`get_project_state: median ${ms(median(state))}`);
  say(
    `a cold server's first answer: median ${ms(median(cold))}, longest ${ms(cold.at(-1))}; with no index ${ms(rebuild)}`,
  );
  expect(median(search)).toBeLessThan(20);
  expect(median(state)).toBeLessThan(20);
  expect(cold.at(-1)).toBeLessThan(1000);
}, 1_800_000);
