import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { TestAdapter } from '#test/adapter';
import { TestFoundry } from '#test/foundry';
import { inCheckout, isAlive } from '#test/processes';
import { TestProject } from '#test/project';
import { filesIn, scratchFolder, writeFiles } from '#test/scratch';
import { until } from '#test/wait';

const RESULT = { type: 'result', status: 'completed', output: 'Done.' };
const API = ['--billing', 'api', '--confirmed', '--allow-api', '--max-api-dollars', '1'];

let foundry: TestFoundry;
beforeAll(async () => {
  foundry = await TestFoundry.prepare({
    env: { LISTED: 'listed-value-123', OTHER_API_KEY: 'unlisted-value' },
  });
});

function site(steps: Record<string, object>, definition: object = {}) {
  const adapter = new TestAdapter(steps);
  const root = scratchFolder();
  writeFiles(root, {
    '.foundry/providers.json': JSON.stringify({ adapters: [adapter.definition(definition)] }),
  });
  const words = (...args: string[]) => ['provider', ...args, '--project', root];
  const asking = (...flags: string[]) => words('run', '--adapter', 'scripted', '--prompt', 'ask', ...flags);
  return { adapter, root, words, asking, json: (...args: string[]) => foundry.json(words(...args)) };
}

test('an adapter gets the whole request and only listed variables, and its log is redacted', async () => {
  const usage = { input_tokens: 5, output_tokens: 2 };
  const { adapter, root, asking, json } = site(
    { ask: { output: 'Hello', secret: 'LISTED', usage } },
    { environment: ['LISTED'] },
  );

  const task = await foundry.json(asking());

  expect(task).toMatchObject({ status: 'completed', output: 'Hello', stop_confirmed: true, spend: usage });
  expect(adapter.seen[0]?.request).toEqual({
    protocol: 'marketcraft-jsonl-v1',
    task_id: task.task_id,
    attempt: 1,
    operation: 'start',
    session_id: null,
    adapter: 'scripted',
    prompt: 'ask',
    permissions: { sandbox: 'read-only' },
    required_capabilities: [],
    billing: { mode: 'local', confirmed: false, allow_api: false },
    budget: { max_attempts: 1, max_concurrency: 1, max_elapsed_seconds: 300, max_api_dollars: 0 },
  });
  expect(adapter.seen[0]?.env.OTHER_API_KEY).toBeUndefined();
  expect(readFileSync(task.log, 'utf8')).toContain('using [redacted]');
  expect(JSON.stringify(filesIn(root))).not.toContain('listed-value-123');
  expect((await json('status')).tasks).toMatchObject([{ task_id: task.task_id }]);
  expect((await json()).adapters).toContainEqual(
    expect.objectContaining({ name: 'scripted', installed: true }),
  );
});

test('what cannot be honoured is refused before anything is launched', async () => {
  const { adapter, root, asking, words, json } = site(
    {},
    { billing_modes: ['local', 'subscription', 'api'] },
  );
  writeFiles(root, {
    'typo.json': '{"adapter":"scripted","prompt":"ask","budget":{"max_attemps":2}}',
    'schema.json': '{"adapter":"scripted","prompt":"ask","output_schema":{"type":"thing"}}',
    'large.json': JSON.stringify({ adapter: 'scripted', prompt: 'x'.repeat(300_000) }),
  });
  const fromFile = (name: string) => words('run', '--request', join(root, name));
  for (const [args, cause] of [
    [asking('--require', 'browser'), 'lacks browser'],
    [asking('--reasoning', 'high'), 'lacks reasoning_selection'],
    [asking('--billing', 'subscription'), 'needs your consent'],
    [asking('--billing', 'api', '--confirmed', '--max-api-dollars', '1'), 'needs a permission and a cap'],
    [asking('--billing', 'api', '--confirmed', '--allow-api'), 'needs a permission and a cap'],
    [asking('--timeout', '0'), 'max_elapsed_seconds'],
    [words('run', '--adapter', 'scriptd', '--prompt', 'ask'), 'did you mean "scripted"'],
    [words('run', '--adapter', 'claude', '--prompt', 'ask'), 'has no local billing'],
    [fromFile('typo.json'), 'did you mean "max_attempts"'],
    [fromFile('schema.json'), 'is no JSON Schema'],
    [fromFile('large.json'), '256 KiB'],
    [words('status', '../../x'), 'has no provider task'],
  ] as const)
    expect((await foundry.cli([...args])).stderr).toContain(cause);
  expect(adapter.seen).toEqual([]);
  expect((await json('status')).tasks).toEqual([]);
});

test.each([
  ['text that is no JSON', { events: ['hello', RESULT] }, [], 'unknown', 'no JSON object'],
  ['two results', { events: [RESULT, RESULT] }, [], 'unknown', 'more than one result'],
  ['no result', { events: [] }, [], 'unknown', 'without a result'],
  ['no session', { session: false }, [], 'unknown', 'no session.started'],
  ['a long line', { output: 'x'.repeat(300_000) }, [], 'unknown', '256 KiB'],
  ['a flood', { flood: 30 }, [], 'unknown', '2 MiB'],
  ['a leftover process', { child: true }, [], 'unknown', 'left a process running'],
  ['a result and a bad exit', { exit: 3 }, [], 'failed', 'code 3'],
  ['an error', { events: [{ type: 'error', code: 'refused', message: 'no' }] }, [], 'failed', 'refused: no'],
  [
    'a spent quota',
    { events: [{ type: 'error', code: 'quota' }] },
    ['--max-attempts', '3'],
    'unavailable',
    'quota',
  ],
  ['no end', { hold: true }, ['--timeout', '1'], 'timed_out', 'deadline'],
  [
    'API dollars under local billing',
    { usage: { api_dollars: 0.5 } },
    [],
    'billing_violation',
    '$0.5 of api',
  ],
  ['more dollars than its cap', { usage: { api_dollars: 2 } }, API, 'budget_exceeded', 'over the cap'],
])('an adapter with %s is not completed', async (_what, ask, flags, status, cause) => {
  const { asking } = site({ ask }, { billing_modes: ['local', 'api'] });
  const { code, stdout } = await foundry.cli([...asking(...flags), '--json']);
  const task = JSON.parse(stdout);
  expect(task).toMatchObject({
    status,
    error: expect.stringContaining(cause),
    attempts: 1,
    stop_confirmed: status !== 'unknown',
  });
  expect([code, task.output]).toEqual([1, undefined]);
});

test('passing trouble is tried again in the same session, and the output is held to its schema', async () => {
  const { adapter, root, json } = site({
    'ask #1': { events: [{ type: 'error', code: 'transient' }] },
    ask: { output: { count: 3 } },
  });
  const run = (type: string) => {
    const output_schema = { type: 'object', properties: { count: { type } } };
    writeFiles(root, {
      'request.json': JSON.stringify({
        adapter: 'scripted',
        prompt: 'ask',
        output_schema,
        budget: { max_attempts: 2 },
      }),
    });
    return json('run', '--request', join(root, 'request.json'));
  };
  expect(await run('integer')).toMatchObject({ status: 'completed', attempts: 2, output: { count: 3 } });
  expect(adapter.seen[1]?.request).toMatchObject({
    attempt: 2,
    operation: 'resume',
    session_id: 'conversation-1',
  });
  expect(await run('string')).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('/count must be string'),
  });
});

test('a cancel is a confirmed stop; a killed runner is uncertain, and holds its place until reconciled', async () => {
  const { adapter, asking, words, json } = site({ ask: { hold: true, child: true } });
  const first = foundry.launch(asking());
  const { request, child = 0 } = await adapter.reached('ask');
  expect((await foundry.cli(asking())).stderr).toContain('max_concurrency is 1');
  expect((await foundry.cli(words('reconcile', request.task_id))).stderr).toContain('still running');
  expect(await json('cancel', request.task_id)).toMatchObject({ status: 'canceled', stop_confirmed: true });
  expect(isAlive(child)).toBe(false);
  await first.finished;

  const second = foundry.launch(asking());
  const again = await adapter.reached('ask', 2);
  second.child.kill('SIGKILL');
  await second.finished;
  const id = again.request.task_id;
  expect(await json('cancel', id)).toMatchObject({ status: 'interrupted', stop_confirmed: false });
  expect((await foundry.cli(asking())).stderr).toContain(`reconcile ${id}`);
  expect(await json('reconcile', id)).toMatchObject({ status: 'canceled', stop_confirmed: true });
  expect(isAlive(again.child ?? 0)).toBe(false);
  expect(adapter.seen).toHaveLength(2);
});

test('reconciling keeps a result that was given while its runner could not record it', async () => {
  const { adapter, root, asking, json } = site({ ask: { hold: true, output: 'Paid for.' } });
  const run = foundry.launch(asking());
  const { request } = await adapter.reached('ask');
  run.child.kill('SIGSTOP');
  adapter.release();
  await until('it has exited', () => Object.keys(filesIn(root)).some((path) => path.endsWith('exit.json')));
  run.child.kill('SIGKILL');
  await run.finished;
  expect(await json('reconcile', request.task_id)).toMatchObject({
    status: 'completed',
    output: 'Paid for.',
  });
});

test('a provider that can be billed by use gets its key only under api billing', async () => {
  const command = ['sh', '-c', 'echo "key=$OTHER_API_KEY"'];
  foundry.defineProvider('mixed', {
    kind: 'command',
    command,
    env: ['OTHER_API_KEY'],
    billing_modes: ['local', 'api'],
  });
  const ask = (...flags: string[]) => site({}).json('run', '--adapter', 'mixed', '--prompt', 'ask', ...flags);
  expect((await ask()).output).toBe('key=\n');
  expect((await ask(...API)).output).toBe('key=[redacted]\n');
});

test('the example adapter answers', async () => {
  const root = scratchFolder();
  writeFiles(join(root, '.foundry'), filesIn(inCheckout('examples/adapter')) as Record<string, string>);
  const task = await foundry.json([
    'provider',
    'run',
    '--adapter',
    'echo',
    '--prompt',
    'hello',
    '--project',
    root,
  ]);
  expect(task).toMatchObject({ status: 'completed', output: 'You said: hello' });
});

test('a task lands through an adapter, and one that has only api billing is refused', async () => {
  const daemon = await TestFoundry.start();
  const adapter = new TestAdapter({
    '*full': { files: { 'app.txt': 'fixed\n' } },
    '*read_only': { output: { verdict: 'complete' } },
  });
  const metered = adapter.definition({ name: 'metered', billing_modes: ['api'] });
  daemon.write('providers.json', { adapters: [adapter.definition(), metered] });
  const project = await TestProject.create(daemon, { registry: { agent: 'scripted' } });

  expect(await daemon.cli(['task', project.name, 'Fix it', '--agent', 'metered'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('only api billing'),
  });
  expect(await daemon.cli(['task', project.name, 'Fix the app'])).toMatchObject({ code: 0 });
  expect(adapter.seen.map(({ request }) => [request.permissions.sandbox, request.billing.allow_api])).toEqual(
    [
      ['workspace-write', false],
      ['read-only', false],
    ],
  );
  expect((await daemon.cli(['status', project.name])).stdout).toContain('No active workflows');
});
