import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, launch } from '#test/processes';
import { atEnd, scratchFolder } from '#test/scratch';
import { until } from '#test/wait';
import type { ComposeService, ComposeServices } from './compose-file';

type ServiceName = keyof ComposeServices;
const REDIS_PORT = 6379;

/**
 * The compose file's services as local processes. Their commands, environments and health checks are the
 * file's own, but for what an engine would provide: volumes become folders, and the network loopback.
 */
export class LocalStack {
  readonly processes: (ReturnType<typeof launch> & { name: ServiceName })[] = [];
  private readonly volumes = scratchFolder();

  private constructor(
    private readonly services: ComposeServices,
    private readonly path: string,
    readonly redisPort: number,
  ) {}

  static async prepare(services: ComposeServices, path: string): Promise<LocalStack> {
    return new LocalStack(services, path, await freePort());
  }

  /** Starts a service after those that it depends on, and waits until it is healthy. */
  async up(name: ServiceName, replicas = 1): Promise<void> {
    for (const dependency of Object.keys(this.services[name].depends_on ?? {}))
      await this.up(dependency as ServiceName);
    while (this.running(name).length < replicas) {
      const started = { name, ...this.launch(name, this.services[name].command) };
      this.processes.push(started);
      atEnd(() => {
        started.child.kill();
        return started.finished;
      });
      await until(`${name} is healthy`, () => {
        const { stdout, stderr } = started.output;
        if (started.child.exitCode !== null) throw new Error(`${name} ended:\n${stdout}${stderr}`);
        return this.isHealthy(name);
      });
    }
  }

  /** Gives the exit code of each replica. */
  stop(name: ServiceName): Promise<(number | null)[]> {
    return Promise.all(
      this.running(name).map(async ({ child, finished }) => {
        child.kill();
        return (await finished).code;
      }),
    );
  }

  async isHealthy(name: ServiceName): Promise<boolean> {
    const [form, ...words] = this.services[name].healthcheck.test;
    return (
      (await this.launch(name, form === 'CMD-SHELL' ? ['sh', '-c', ...words] : words).finished).code === 0
    );
  }

  launch(name: ServiceName, command: string[], input?: string) {
    const service = this.services[name];
    const [program = '', ...args] = command.map((word) => this.localize(service, word));
    const variables = Object.entries(service.environment ?? {}).flatMap(([variable, value]) =>
      value === null ? [] : [[variable, this.localize(service, value)]],
    );
    return launch(program, args, {
      cwd: this.volumes,
      env: { PATH: this.path, ...Object.fromEntries(variables) },
      input,
    });
  }

  private running(name: ServiceName) {
    return this.processes.filter(
      (each) => each.name === name && each.child.exitCode === null && each.child.signalCode === null,
    );
  }

  private localize({ volumes, ports = [] }: ComposeService, text: string): string {
    const swaps = new Map([
      ['//redis:', '//127.0.0.1:'],
      ['0.0.0.0', '127.0.0.1'],
      [String(REDIS_PORT), String(this.redisPort)],
      ...ports.map(({ target, published }) => [String(target), published] as const),
    ]);
    for (const { type, source, target } of volumes) {
      const folder = type === 'bind' ? source : join(this.volumes, source);
      if (type !== 'bind') mkdirSync(folder, { recursive: true });
      swaps.set(target, folder);
    }
    // In one pass, so that nothing is found inside a replacement.
    const anyOf = [...swaps.keys()].map((key) => key.replace(/[^\w/]/g, '\\$&')).join('|');
    return text.replace(new RegExp(anyOf, 'g'), (found) => swaps.get(found) ?? found);
  }
}
