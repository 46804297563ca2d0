// Each pinned agent reads and searches every trunk of a campaign, with and without a sandbox.

import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { TestFoundry } from '#test/foundry';
import { addMission, campaignIn } from '#test/mission';
import { startModelServer } from '#test/model-server';
import { startServer } from '#test/network';
import { PINNED_AGENTS, pinnedProgram } from '#test/pinned-agents';
import { inCheckout, toolsOnlyPath } from '#test/processes';
import { TestProject } from '#test/project';
import { scratchFolder } from '#test/scratch';

const SEARCHES: Record<string, (folder: string) => [name: string, input: object]> = {
  claude: (path) => ['Grep', { pattern: 'NEEDLE', path, output_mode: 'content' }],
  codex: (path) => ['exec_command', { cmd: `grep -r NEEDLE ${path}` }],
  opencode: (path) => ['grep', { pattern: 'NEEDLE', path }],
  gemini: (dir_path) => ['grep_search', { pattern: 'NEEDLE', dir_path }],
};

/** OpenCode would download ripgrep, and Codex's package has one. */
const CODEX = inCheckout('.tools/agents/node_modules/@openai');
const RIPGREP = join(
  CODEX,
  readdirSync(CODEX, { recursive: true, encoding: 'utf8' }).find((path) => path.endsWith('/rg')) ?? '',
);

const CASES = PINNED_AGENTS.flatMap((agent) => [true, false].map((sandbox) => ({ ...agent, sandbox })));

test.each(CASES)('$kind reads every trunk (sandbox: $sandbox)', async ({ kind, key, env, read, sandbox }) => {
  const model = await startModelServer(({ afterTool }) => {
    if (afterTool) return { content: '{"decision":"done","reason":"seen"}' };
    const folder = String(api.payloads('agent_session_started').at(-1)?.working_dir);
    const [name = '', input] = SEARCHES[kind]?.(folder) ?? [];
    const reads = [api, web].map((project) => read(join(folder, project.name, 'read.txt')));
    return { toolCalls: [...reads, { name, arguments: JSON.stringify(input) }] };
  });
  // Whatever a CLI asks of the hosts that it is allowed ends here.
  const { url: proxy } = await startServer((_request, response) => response.writeHead(404).end());
  const foundry = await TestFoundry.start({
    env: {
      ...env(model.url),
      [key]: 'dummy',
      ...(kind === 'opencode' && {
        PATH: `${dirname(RIPGREP)}:${toolsOnlyPath(join(scratchFolder(), 'bin'))}`,
      }),
      ...(sandbox && { HTTPS_PROXY: proxy }),
    },
  });
  const filesOf = (name: string) => ({ 'read.txt': `READ_${name}\n`, 'src/find.txt': `NEEDLE_${name}\n` });
  const api = await TestProject.create(foundry, { files: filesOf('API'), registry: { agent: 'mine' } });
  const web = await TestProject.create(foundry, { files: filesOf('WEB'), registry: { sandbox } });
  foundry.write('agents.json', { providers: { mine: { kind, command: [pinnedProgram(kind)], env: [key] } } });

  const name = await addMission(foundry, [api, web], []);
  const { work_item_id } = await foundry.client.advanceCampaign({ name });
  expect((await foundry.settled(work_item_id)).reason).toBe('done: seen');
  await campaignIn(foundry, name, 'completed');
  const told = model.requests.findLast(({ afterTool }) => afterTool)?.text;
  expect(
    ['READ_API', 'READ_WEB', 'NEEDLE_API', 'NEEDLE_WEB'].filter((word) => !told?.includes(word)),
  ).toEqual([]);
});
