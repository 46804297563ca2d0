import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ProviderRequest } from '#domain/providers/request';
import { AGENT_CAPABILITIES } from '#domain/providers/terms';
import { inCheckout } from './processes';
import { scratchFolder, writeFiles } from './scratch';
import { until } from './wait';

interface Seen {
  turn: string;
  request: ProviderRequest & { task_id: string };
  pid: number;
  child?: number;
  env: Record<string, string>;
}

/** A real program that speaks the JSONL protocol, and does what its script says. */
export class TestAdapter {
  readonly command: string[];
  private steps: Record<string, object> = {};

  constructor(
    steps: Record<string, object> = {},
    readonly folder = scratchFolder(),
  ) {
    writeFiles(folder, { 'adapter.mjs': readFileSync(inCheckout('test/support/scripted-adapter.mjs')) });
    this.command = ['node', join(folder, 'adapter.mjs'), folder];
    this.script(steps);
  }

  script(steps: Record<string, object>): void {
    this.steps = { ...this.steps, ...steps };
    writeFiles(this.folder, { 'script.json': JSON.stringify(this.steps) });
  }

  definition(changes: object = {}) {
    const capabilities = [...AGENT_CAPABILITIES, 'structured_output', 'resume', 'model_selection'];
    return {
      name: 'scripted',
      kind: 'agent-runtime',
      command: this.command,
      capabilities,
      billing_modes: ['local'],
      ...changes,
    };
  }

  /** The path of a registry that has it. */
  registry(changes?: object): string {
    writeFiles(this.folder, { 'providers.json': JSON.stringify({ adapters: [this.definition(changes)] }) });
    return join(this.folder, 'providers.json');
  }

  get seen(): Seen[] {
    const path = join(this.folder, 'requests.jsonl');
    return existsSync(path)
      ? readFileSync(path, 'utf8')
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  }

  get turns(): string[] {
    return this.seen.map(({ turn }) => turn);
  }

  reached(turn: string, times = 1): Promise<Seen> {
    return until(
      `the adapter is at ${turn}`,
      () => this.seen.filter((each) => each.turn === turn)[times - 1],
    );
  }

  /** Lets every turn that holds go on. */
  release(): void {
    writeFiles(this.folder, { go: '' });
  }
}
