import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { OWN_AGENT, repositoryWithAgent } from '#test/own-agent';
import { freePort, inCheckout, launch, toolsOnlyPath } from '#test/processes';
import { FIX } from '#test/project';
import { scratchFolder } from '#test/scratch';
import { until } from '#test/wait';

/** Runs a command in a service's container, and gives its output. */
export type Exec = (service: 'api' | 'worker', command: string[], input?: string) => Promise<string>;

/** The owner's side of a compose deployment: a folder of repositories, and a CLI with no home of its own. */
export class Host {
  private readonly folder = scratchFolder();
  private readonly path = toolsOnlyPath(join(this.folder, 'bin'));
  readonly repositories = scratchFolder();
  token = '';

  private constructor(
    private readonly grpcPort: number,
    readonly httpPort: number,
  ) {}

  static async prepare(): Promise<Host> {
    return new Host(await freePort(), await freePort());
  }

  get settings(): Record<string, string> {
    return {
      FOUNDRY_REPOS: this.repositories,
      FOUNDRY_UID: String(process.getuid?.()),
      FOUNDRY_GID: String(process.getgid?.()),
      FOUNDRY_GRPC_PORT: String(this.grpcPort),
      FOUNDRY_HTTP_PORT: String(this.httpPort),
      FOUNDRY_MIN_FREE_DISK_GB: '0',
    };
  }

  cli(args: string[]) {
    const env = {
      PATH: this.path,
      HOME: this.folder,
      FOUNDRY_DAEMON_ADDR: `http://127.0.0.1:${this.grpcPort}`,
      FOUNDRY_TOKEN: this.token,
    };
    return launch(inCheckout('bin/foundry'), args, { cwd: this.folder, env }).finished;
  }

  /** Gets the token by the manual's own command, so that it cannot drift from what is tested. */
  async signIn(exec: Exec): Promise<void> {
    const manual = readFileSync(inCheckout('docs/deployment.md'), 'utf8');
    const [, command] = /FOUNDRY_TOKEN=\$\(docker compose exec -T api (.+)\)/.exec(manual) ?? [];
    if (command === undefined) throw new Error('docs/deployment.md has no command for the token');
    this.token = (await exec('api', command.split(' '))).trim();
  }

  /** As the API counts them, which a replica's own health check cannot tell. */
  async untilWorkersAre(count: number): Promise<void> {
    await until(`${count} workers have joined`, async () => {
      const { workers } = JSON.parse((await this.cli(['workers', '--json'])).stdout);
      return workers.length === count;
    });
  }

  async expectTaskToLand(exec: Exec, name: string): Promise<void> {
    const providers = JSON.stringify({ version: 1, providers: { own: OWN_AGENT } });
    await exec('api', ['sh', '-c', 'cat > "$FOUNDRY_HOME/agents.json"'], providers);
    const repository = repositoryWithAgent(this.repositories, name, `pwd > where.txt; ${FIX}`);
    expect(await this.cli(['registry', 'add', repository.path, '--agent', 'own'])).toMatchObject({ code: 0 });

    expect(await this.cli(['task', name, 'Fix the app'])).toMatchObject({
      code: 0,
      lastLine: expect.stringMatching(/^Landed/),
    });
    expect(repository.read('app.txt')).toBe('fixed\n');
    expect(repository.show('main', 'where.txt')).toContain(`${this.repositories}/.foundry-worktrees/`);
    expect(statSync(join(repository.path, 'where.txt')).uid).toBe(process.getuid?.());
  }
}
