import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { say } from '#test/chaos/run';
import { HostedFlow } from '#test/flows';
import { TestFoundry } from '#test/foundry';
import { median, timed } from './measure';

const MODULES = 20_000;
const EXTRACTOR = `const node = (n) => ({ type: 'module', name: 'src/module-' + (n % ${MODULES}) + '.ts' });
for (let n = 0; n < ${MODULES}; n++) {
  const edges = [1, 7, 131, 4099].map((step) => ({ kind: 'edge', from: node(n), edge: 'imports', to: node(n + step) }));
  console.log([{ kind: 'entity', ...node(n), value: 'exports read' + n + ', write' + n }, ...edges].map((row) => JSON.stringify(row)).join('\\n'));
}`;

test('the graph takes 100,000 rows, and answers quickly', async () => {
  const flow = await HostedFlow.create(await TestFoundry.prepare(), {
    'foundry/tools/modules.mjs': EXTRACTOR,
  });
  await flow.start();
  await flow.begin('assay');
  const [load, { perExtractor }] = await timed(() =>
    flow.call('assay_run', { cycle: 'write-guide', extractors: ['modules'] }),
  );
  expect(perExtractor[0].rowsUpserted).toBe(100_000);
  const times: number[] = [];
  for (let n = 0; n < 101; n++) {
    const [ms, { entities }] = await timed(() =>
      flow.call('memory_neighbours', { type: 'module', name: `src/module-${n * 97}.ts`, depth: 2 }),
    );
    expect(entities.length).toBeGreaterThan(30);
    times.push(ms);
  }
  const peak =
    Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${flow.mcp.pid}/status`, 'utf8'))?.[1]) / 1024;
  say(
    `load: ${load.toFixed(0)} ms, and ${times[0]?.toFixed(0)} ms for the first read; peak ${peak.toFixed(0)} MB`,
  );
  say(`two-step neighbours: median ${median(times).toFixed(1)} ms`);
  expect(load + (times[0] ?? 0)).toBeLessThan(10_000);
  expect(peak).toBeLessThan(500);
  expect(median(times)).toBeLessThan(20);
});
