import { invalid } from '../errors';
import { type JsonObject, tryParseJson } from '../json';
import type { ClientName } from './client-names';
import { jsonSettings } from './json-settings';
import type { Server } from './server';
import type { SettingsFormat } from './settings-format';
import { tomlSettings } from './toml-settings';

/** An hour of checks, and time to report on them. */
const TOOL_TIMEOUT_SECONDS = 65 * 60;

export interface Client {
  title: string;
  /** The settings files that it reads. Where several exist, the last overrides; where none does, the first is made. */
  settings: [string, ...string[]];
  /** The entry's name, for messages. */
  key: string;
  format: SettingsFormat;
  skillsFolder: string;
  /** Text that it would replace in a value, with no way to escape it. */
  placeholder?: RegExp;
  entry(server: Server): JsonObject;
  /** What is left for the owner to do, once the settings file has this text. */
  nextSteps(root: string, settings: string): string[];
}

function variables(key: string, { environment, passed }: Server, byName: (name: string) => string) {
  const all = { ...environment, ...Object.fromEntries(passed.map((name) => [name, byName(name)])) };
  return Object.keys(all).length > 0 ? { [key]: all } : {};
}

export const CLIENTS: Record<ClientName, Client> = {
  claude: {
    title: 'Claude Code',
    settings: ['.mcp.json'],
    key: 'mcpServers.foundry',
    format: jsonSettings('mcpServers'),
    skillsFolder: '.claude/skills',
    placeholder: /\$\{[^}]+\}/,
    entry: (server) => ({
      type: 'stdio',
      command: server.command[0],
      args: server.command.slice(1),
      // Without the empty default, an unset variable would be passed on as its own name.
      ...variables('env', server, (name) => `\${${name}:-}`),
      timeout: TOOL_TIMEOUT_SECONDS * 1000,
    }),
    nextSteps: (root, settings) => [
      ...(tryParseJson(settings.trimStart()) === undefined
        ? ['Take the comments and trailing commas out of .mcp.json: Claude Code reads it only as plain JSON.']
        : []),
      `Start Claude Code in ${root}, and approve the server "foundry" when it asks.`,
    ],
  },
  codex: {
    title: 'Codex',
    settings: ['.codex/config.toml'],
    key: 'mcp_servers.foundry',
    format: tomlSettings,
    skillsFolder: '.agents/skills',
    entry: ({ command: [command, ...args], environment, passed }) => ({
      command,
      args,
      ...(passed.length > 0 && { env_vars: passed }),
      tool_timeout_sec: TOOL_TIMEOUT_SECONDS,
      // `codex exec` has nobody to ask, and fails every call that needs approval.
      default_tools_approval_mode: 'approve',
      ...(Object.keys(environment).length > 0 && { env: environment }),
    }),
    nextSteps: (root) => [
      `Start Codex in ${root}, and trust the project when it asks: until then it ignores .codex/config.toml.`,
      `Or put trust_level = "trusted" under [projects.${JSON.stringify(root)}] in ~/.codex/config.toml.`,
      "Codex will call Foundry's tools without asking each time.",
    ],
  },
  opencode: {
    title: 'OpenCode',
    settings: ['opencode.json', 'opencode.jsonc'],
    key: 'mcp.foundry',
    // OpenCode writes this key into a file that lacks it, which would then no longer be Foundry's alone.
    format: jsonSettings('mcp', '{\n  "$schema": "https://opencode.ai/config.json"\n}\n'),
    skillsFolder: '.opencode/skills',
    placeholder: /\{(env|file):[^}]+\}/,
    entry: (server) => ({
      type: 'local',
      command: server.command,
      ...variables('environment', server, (name) => `{env:${name}}`),
      timeout: TOOL_TIMEOUT_SECONDS * 1000,
    }),
    nextSteps: (root) => [`Start or restart OpenCode in ${root}.`],
  },
};

export function entryFor(client: Client, server: Server): JsonObject {
  for (const value of [...server.command, ...Object.values(server.environment)]) {
    const [placeholder] = client.placeholder?.exec(value) ?? [];
    if (placeholder)
      throw invalid(`${client.title} would replace ${placeholder} in ${value}; rename that folder`);
  }
  return client.entry(server);
}
