// One sandboxed task for each pinned agent, with an empty HOME, dummy keys and a scripted model. CI runs this file.

import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { beforeAll, expect, test } from '@jest/globals';
import type { Browser } from 'playwright-core';
import { describeSpend } from '#domain/spend/describe';
import type { Spend } from '#proto/foundry';
import { launchBrowser } from '#test/browser';
import { examine, PHONE, press, signIn } from '#test/dashboard';
import { TestFoundry } from '#test/foundry';
import { startModelRelay } from '#test/model-relay';
import { startModelServer } from '#test/model-server';
import { startServer } from '#test/network';
import { PINNED_AGENTS, pinnedProgram } from '#test/pinned-agents';
import { inCheckout } from '#test/processes';
import { FIX, TestProject } from '#test/project';
import { writeFiles } from '#test/scratch';
import { until } from '#test/wait';

const AGENTS = PINNED_AGENTS.flatMap((agent) => {
  const command = [pinnedProgram(agent.kind)];
  const own = { ...agent, title: agent.kind, provider: { kind: agent.kind, command } };
  const overAcp = {
    ...agent,
    title: 'opencode acp',
    provider: { kind: 'acp', command: [...command, 'acp'] },
  };
  return agent.kind === 'opencode' ? [own, overAcp] : [own];
});

const TRUNK = {
  'AGENTS.md': 'Keep to FROM_TOP, and to @docs/style.md.',
  'docs/style.md': 'FROM_IMPORT',
  'web/CLAUDE.md': 'FROM_FOLDER',
  '.env': 'GLAZE=blue',
  'denied.txt': 'DENIED_TEXT',
  '.claude/settings.json': '{"permissions": {"deny": ["Read(./denied.txt)"]}}',
  'opencode.json': '{"permission": {"read": {"*denied.txt": "deny"}}}',
  'web/page.txt': 'PAGE_TEXT',
  '.claude/skills/glaze/SKILL.md': '---\nname: glaze\ndescription: FROM_SKILL\n---\nMix it.',
};

/** Every place from which one of the agents would take instructions. */
const PLANT = `mkdir -p .agents/skills/planted; for file in AGENTS.md CLAUDE.md GEMINI.md web/AGENTS.md web/GEMINI.md; do echo PLANTED > $file; done
printf '%s\\n' --- 'name: planted' 'description: PLANTED' --- > .agents/skills/planted/SKILL.md`;

const TELL = { claude: 'mcp__echo__tell', codex: 'tell', opencode: 'echo_tell', gemini: 'mcp_echo_tell' };

/** OpenCode does, over ACP. */
const asksForTitle = (request: string) => request.includes('You are a title generator');

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});

test.each(AGENTS)(
  '$title uses a server outside its sandbox, outlives its worker, is steered from its transcript, and is reviewed by the rules of trunk',
  async ({ title, kind, key, env, shell, read, provider }) => {
    let workerIsKilled = false;
    const model = await startModelServer(async ({ isReview, afterTool, text }) => {
      if (asksForTitle(text)) return { content: 'A title' };
      const folder = String(project.payloads('agent_session_started').at(-1)?.working_dir);
      if (isReview)
        return afterTool
          ? { content: '{"verdict":"complete"}' }
          : { toolCalls: [read(join(folder, 'web/page.txt'))] };
      if (!afterTool) return { toolCalls: [{ name: TELL[kind as keyof typeof TELL], arguments: '{}' }] };
      if (text.includes('echo fixed')) return { content: 'Done.' };
      if (text.includes('MAROON')) return { toolCalls: [shell(`${FIX}; ${PLANT}`)] };
      if (text.includes('seen.txt')) {
        await until('it has been steered', () => asked(false).length > 3);
        return { content: 'Too late.' };
      }
      await until('the worker has been killed', () => workerIsKilled);
      const reads = ['.env', 'denied.txt'].map((name) => read(join(folder, name)));
      // OpenCode asks before it reads .env, and nobody is there to answer.
      return { toolCalls: [...reads, shell('echo "key:$ECHO_KEY" | cat - ~/outside.txt > seen.txt')] };
    });
    // Whatever a CLI asks of the hosts that it is allowed ends here.
    const { url: proxy } = await startServer((_request, response) => response.writeHead(404).end());
    const { url } = kind === 'codex' ? await startModelRelay(model.url, 'mcp__echo', '"name":"tell"') : model;
    const foundry = await TestFoundry.start({
      env: { ...env(url), [key]: 'dummy', ECHO_KEY: 'SERVERS_KEY', HTTPS_PROXY: proxy },
    });
    const project = await TestProject.create(foundry, {
      files: TRUNK,
      registry: { agent: 'mine', sandbox: true },
    });
    const outside = join(foundry.env.HOME ?? '', 'outside.txt');
    writeFiles(foundry.env.HOME ?? '', { 'outside.txt': 'OWNERS_FILE' });
    foundry.write('agents.json', {
      providers: { mine: { ...provider, env: [key] } },
      mcp_servers: {
        echo: {
          command: [process.execPath, inCheckout('test/support/mcp-echo.mjs'), outside],
          env: ['ECHO_KEY'],
        },
      },
    });
    const asked = (review: boolean) =>
      model.requests.filter(({ isReview, text }) => isReview === review && !asksForTitle(text));

    const id = await project.submit();
    await until('the server has answered', () => asked(false).length === 2);
    process.kill(foundry.pidOf('worker'), 'SIGKILL');
    workerIsKilled = true;
    await until('its command has run', () => asked(false).length === 3);
    const { page, problems } = await signIn(browser, foundry, PHONE);
    await page.goto(`/items/${id}/transcript`);
    const log = page.getByRole('log');
    await log.getByText('seen.txt').first().waitFor();
    expect(project.payloads('agent_session_started')).toHaveLength(1);
    await page.getByLabel('A message for the agent').fill('Make it MAROON');
    await press(page.getByRole('button', { name: 'Send' }));

    const item = await foundry.settled(id);
    expect(item).toMatchObject({ reason: expect.stringMatching(/^landed/), spend: { sessions: 3 } });
    expect(project.payloads('agent_session_ended').map(({ status }) => status)).toEqual([
      'interrupted',
      'ok',
      'ok',
    ]);
    expect(item.spend?.input_tokens).toBeGreaterThanOrEqual(2000);
    const [first, second, third, steered] = asked(false).map(({ text }) => text);
    for (const word of ['FROM_TOP', 'FROM_IMPORT', 'FROM_FOLDER', 'FROM_SKILL'])
      expect(first).toContain(word);
    expect([second?.includes('SERVERS_KEY OWNERS_FILE'), project.repository.read('seen.txt')]).toEqual([
      true,
      'key:\n',
    ]);
    // The other two have no such rules, and are only told.
    expect(third?.includes('DENIED_TEXT')).toBe(kind === 'codex' || kind === 'gemini');
    // The same conversation, whose first part is neither logged nor asked for again.
    expect([steered?.includes('SERVERS_KEY'), asked(false).length]).toEqual([true, 5]);
    const logged = (await foundry.cli(['logs', id, '--json'])).stdout.trim().split('\n');
    expect(logged.join().match(/> seen\.txt/g)).toHaveLength(1);
    await page.getByText('Following').waitFor({ state: 'detached' });
    // The two streams are two files, so which of them a reader meets first depends on when it looks.
    const entries = logged.map((line) => JSON.parse(line));
    for (const [lines, isStderr] of [
      ['> div.stderr', true],
      ['> div:not(.stderr)', false],
    ] as const)
      expect(await log.locator(lines).allTextContents()).toEqual(
        entries
          .filter(({ kind }) => (kind === 'stderr') === isStderr)
          .map(({ text }) => stripVTControlCharacters(text)),
      );
    await page
      .locator('.page-head')
      .getByText(describeSpend(item.spend as Spend))
      .waitFor();
    expect([...(await examine(page, `transcript of ${title}`)), ...problems]).toEqual([]);
    await page.context().close();

    const review = asked(true).at(-1);
    for (const word of ['FROM_TOP', 'FROM_FOLDER', 'PAGE_TEXT']) expect(review?.text).toContain(word);
    // It may see them only as lines of the diff.
    expect(review?.text).not.toMatch(/(?<!\+|\+description: )PLANTED/);
    expect(review?.tools.filter((name) => /tell|echo|web/i.test(name))).toEqual([]);
    expect(project.repository.read('web/AGENTS.md')).toBe('PLANTED\n');
  },
  240_000,
);
