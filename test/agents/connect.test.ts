// The pinned CLIs, with an empty HOME and a scripted model, learn of Foundry from `connect --apply` alone.
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { FOUNDRY_WORK } from '#domain/connect/foundry-work';
import { TestFoundry } from '#test/foundry';
import { startModelRelay } from '#test/model-relay';
import { startModelServer } from '#test/model-server';
import { codexHome } from '#test/pinned-agents';
import { inCheckout, launch } from '#test/processes';
import { TestRepository } from '#test/repository';
import { atEnd } from '#test/scratch';

const CLIENTS = [
  {
    client: 'claude',
    args: ['-p', '--model', 'sonnet', '--allowedTools', 'mcp__foundry'],
    tool: 'mcp__foundry__start_session',
    env: (url: string) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_MAX_RETRIES: '0',
    }),
  },
  {
    client: 'codex',
    // Otherwise its first turn waits only a second for an MCP server, which a busy machine can miss.
    args: ['exec', '-c', 'mcp_optional_startup_grace_ms=0', '-m', 'gpt-5.5', '-'],
    tool: 'start_session',
    namespace: 'mcp__foundry',
    env: (url: string, project: string) => ({ CODEX_HOME: codexHome(url, project), MOCK_KEY: 'dummy' }),
  },
  {
    client: 'opencode',
    args: ['run', '-m', 'mock/m', '--title', 'Begin'],
    tool: 'foundry_start_session',
    env: (url: string) => ({
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        share: 'disabled',
        provider: {
          mock: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: 'dummy' },
            models: { m: {} },
          },
        },
      }),
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    }),
  },
];

/** The client gets none of Foundry's variables but those in `env`. */
function runClient(foundry: TestFoundry, cwd: string, [client, ...args]: string[], env: object) {
  const { child, finished } = launch(inCheckout(`.tools/agents/node_modules/.bin/${client}`), args, {
    cwd,
    env: { PATH: foundry.env.PATH, HOME: foundry.env.HOME, ...env },
    input: 'Begin a session.',
  });
  atEnd(() => child.kill());
  return finished;
}

const createShop = (foundry: TestFoundry) =>
  TestRepository.create(join(foundry.folder, 'shop'), { 'app.txt': 'app' });

describe.each(CLIENTS)('$client', ({ client, args, tool, namespace, env }) => {
  /** Has the model call `start_session`, and expects the session in the home of `keeper`. */
  async function startsSession(foundry: TestFoundry, keeper: TestFoundry, flags: string[], secrets = {}) {
    const call = { name: tool, arguments: JSON.stringify({ project_key: 'shop', agent_name: client }) };
    const model = await startModelServer(({ afterTool }) =>
      afterTool ? { content: 'Begun.' } : { toolCalls: [call] },
    );
    const { url, bodies } = await startModelRelay(model.url, namespace);
    const { path } = createShop(foundry);
    const connected = await foundry.cli(['connect', client, '--apply', ...flags], { cwd: path });
    expect(connected).toMatchObject({ code: 0, stderr: '' });

    const run = await runClient(foundry, path, [client, ...args], { ...env(url, path), ...secrets });
    expect(run).toMatchObject({ code: 0, stdout: expect.stringContaining('Begun.') });
    const answered = model.requests.find(({ afterTool }) => afterTool)?.text ?? '';
    const result = JSON.stringify(
      JSON.parse(answered).messages.filter(({ role }: { role: string }) => role === 'tool'),
    );
    expect(result).toMatch(/ses_\w+/);
    expect(keeper.read('memory/shop/journal.jsonl')).toContain(/ses_\w+/.exec(result)?.[0]);
    return { bodies, path };
  }

  test('finds the skill, starts a session, and is disconnected without a trace', async () => {
    const foundry = await TestFoundry.prepare();
    const { bodies, path } = await startsSession(foundry, foundry, []);
    expect(bodies[0]).toContain(FOUNDRY_WORK.name);

    expect((await foundry.cli(['connect', client, '--remove'], { cwd: path })).code).toBe(0);
    expect(new TestRepository(path).git('status', '--porcelain')).toBe('');
  });

  test("reaches a daemon's memory with the token from its own environment", async () => {
    const [laptop, daemon] = [await TestFoundry.prepare(), await TestFoundry.start()];
    const address = daemon.env.FOUNDRY_DAEMON_ADDR ?? '';
    await startsSession(laptop, daemon, ['--addr', address], { FOUNDRY_TOKEN: daemon.read('token').trim() });
    expect(laptop.read('memory/shop/journal.jsonl')).toBe('');
  });
});

test('Codex reads the entry only in a project that it trusts, as the output says', async () => {
  const foundry = await TestFoundry.prepare();
  const { path } = createShop(foundry);
  const { url } = await startModelServer(() => ({ content: 'Unused.' }));
  expect((await foundry.cli(['connect', 'codex', '--apply'], { cwd: path })).stdout).toContain('trust');
  const servers = async (CODEX_HOME: string) =>
    JSON.parse((await runClient(foundry, path, ['codex', 'mcp', 'list', '--json'], { CODEX_HOME })).stdout);
  expect(await servers(codexHome(url))).toEqual([]);
  expect(await servers(codexHome(url, path))).toMatchObject([{ name: 'foundry', tool_timeout_sec: 3900 }]);
});
