import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { TestFoundry } from './foundry';

import { atEnd } from './scratch';

/** The MCP SDK's own client, with a real `foundry mcp` behind it. It is closed when the test file ends. */
export class TestMcp {
  private constructor(
    readonly client: Client,
    readonly pid: number,
  ) {}

  static async connect(
    foundry: TestFoundry,
    project: string,
    args: string[] = [],
    env: Record<string, string> = {},
  ): Promise<TestMcp> {
    const transport = new StdioClientTransport({
      command: process.execPath,
      args: [foundry.program, 'mcp', '--project', project, ...args],
      env: { ...foundry.env, ...env },
      cwd: foundry.folder,
    });
    const client = new Client({ name: 'test', version: '1.0.0' });
    atEnd(() => client.close());
    await client.connect(transport);
    if (transport.pid === null) throw new Error('the MCP server has ended');
    return new TestMcp(client, transport.pid);
  }

  async attempt(name: string, args: object = {}, options?: Parameters<Client['callTool']>[1]) {
    const { content, isError = false } = await this.client.callTool(
      { name, arguments: { ...args } },
      options,
    );
    const [first] = content;
    return { isError, result: JSON.parse(first?.type === 'text' ? first.text : '') };
  }

  /** The result of a call that must succeed. */
  async call(name: string, args?: object) {
    const { isError, result } = await this.attempt(name, args);
    if (isError || result.error === true) throw new Error(`${name} failed: ${result.message}`);
    return result;
  }

  /** The message of a call that must be a tool error. */
  async refusal(name: string, args?: object): Promise<string> {
    const { isError, result } = await this.attempt(name, args);
    if (!isError) throw new Error(`${name} was not refused: ${JSON.stringify(result)}`);
    return result.message;
  }

  log(project_key: string, event_type: string, summary: string, more: object = {}) {
    const event = { event_type, project_key, agent: { name: 'tester' }, summary, ...more };
    return this.call('log_agent_event', { event_json: JSON.stringify(event) });
  }
}
