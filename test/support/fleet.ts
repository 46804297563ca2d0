import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createChannel, createClient } from 'nice-grpc';
import { tryParseJson } from '#domain/json';
import { missingDefaults, setEnabled } from '#domain/sentinels/sentinel';
import { signalProcess } from '#host/processes/capture';
import { connectRedis, probeRedis } from '#lanes/redis';
import { type FoundryExtensionsClient, FoundryExtensionsDefinition } from '#proto/extensions';
import { type FoundryClient, FoundryDefinition } from '#proto/foundry';
import { TestFoundry } from './foundry';
import { freePort, inCheckout } from './processes';
import { atEnd, scratchFolder } from './scratch';
import { until } from './wait';

interface MemberOptions {
  env?: Record<string, string>;
  /** Starts it again whenever it ends, as a supervisor would. */
  restart?: boolean;
  /** A command that the program runs under. */
  under?: string[];
}

/** Stops a process and all its descendants, as a machine's sleep does, and returns their pids. */
export function freezeTree(root: number): number[] {
  const frozen: number[] = [];
  for (let next = [root]; next.length > 0; ) {
    for (const pid of next) signalProcess(pid, 'SIGSTOP');
    frozen.push(...next);
    const table = execFileSync('ps', ['-ax', '-o', 'pid=', '-o', 'ppid='], { encoding: 'utf8' });
    next = [...table.matchAll(/(\d+) +(\d+)/g)]
      .filter(([, pid, parent]) => frozen.includes(Number(parent)) && !frozen.includes(Number(pid)))
      .map(([, pid]) => Number(pid));
  }
  return frozen;
}

/** One process of a fleet, through all its lives. */
export class FleetMember {
  child!: ChildProcess;
  private exited!: Promise<number | null>;
  private stopping = false;

  constructor(
    readonly name: string,
    private readonly argv: string[],
    private readonly logPath: string,
    private readonly options: MemberOptions,
  ) {
    this.spawn();
  }

  get pid(): number {
    return this.child.pid ?? Number.NaN;
  }

  get log(): string {
    return readFileSync(this.logPath, 'utf8');
  }

  /** A worker's id, in its latest life. */
  get id(): string {
    return [...this.log.matchAll(/"worker":"([^"]+)"/g)].at(-1)?.[1] ?? '';
  }

  spawn(): void {
    const [program = '', ...args] = [...(this.options.under ?? []), ...this.argv];
    const log = openSync(this.logPath, 'a');
    this.child = spawn(program, args, { env: this.options.env, cwd: '/', stdio: ['ignore', log, log] });
    closeSync(log);
    this.exited = new Promise((resolve) => this.child.on('exit', resolve));
    void this.exited.then(() => this.options.restart && !this.stopping && this.spawn());
  }

  /** Returns its exit code. */
  kill(signal: NodeJS.Signals): Promise<number | null> {
    this.child.kill(signal);
    return this.exited;
  }

  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> {
    this.stopping = true;
    this.child.kill('SIGCONT');
    return this.kill(signal);
  }
}

/** Redis and the services as separate processes, which a test can signal one by one. */
export class TestFleet {
  readonly members: FleetMember[] = [];
  redis!: FleetMember;
  api!: FleetMember;
  scheduler!: FleetMember;

  private constructor(
    readonly foundry: TestFoundry,
    private readonly program: string,
    private readonly restart: boolean,
  ) {}

  /** It has no worker yet. */
  static async start({ env = {}, restart = false, program = inCheckout('bin/foundry') } = {}) {
    const socket = join(scratchFolder(), 'redis.sock');
    const foundry = await TestFoundry.prepare({
      program,
      env: { FOUNDRY_REDIS_URL: `unix://${socket}`, ...env },
    });
    const fleet = new TestFleet(foundry, program, restart);
    atEnd(() => fleet.stop('SIGKILL'));
    const sentinels = missingDefaults([], 0).map((sentinel) => setEnabled(sentinel, false, 0));
    foundry.write('sentinels.json', { version: 1, sentinels });
    mkdirSync(join(foundry.folder, 'redis'));
    const settings = ['--port', '0', '--unixsocket', socket, '--save', '', '--appendonly', 'yes'];
    fleet.redis = fleet.add(
      'redis',
      ['redis-server', ...settings, '--dir', join(foundry.folder, 'redis')],
      {},
    );
    await until('Redis answers', () => probeRedis(socket));
    [fleet.api, fleet.scheduler] = await Promise.all([fleet.serve('api'), fleet.serve('scheduler')]);
    return fleet;
  }

  async serve(service: string, flags: string[] = [], options: MemberOptions = {}): Promise<FleetMember> {
    const member = this.add(service, [this.program, 'serve', service, ...flags], options);
    await until(`the ${service} starts`, () => member.log.includes('"msg":"started"'));
    return member;
  }

  /** A client of another API, on a port of its own. */
  async serveSecondApi(): Promise<FoundryClient & FoundryExtensionsClient> {
    const address = `127.0.0.1:${await freePort()}`;
    await this.serve('api', [], { env: { FOUNDRYD_LISTEN_ADDR: address } });
    const channel = createChannel(address, undefined, { 'grpc.enable_http_proxy': 0 });
    atEnd(() => channel.close());
    const options = { '*': { metadata: this.foundry.metadata } };
    return {
      ...createClient(FoundryDefinition, channel, options),
      ...createClient(FoundryExtensionsDefinition, channel, options),
    };
  }

  named(name: string): FleetMember[] {
    return this.members.filter((member) => member.name === name);
  }

  async flushRedis(): Promise<void> {
    const redis = connectRedis(this.foundry.env.FOUNDRY_REDIS_URL ?? '');
    await redis.flushall().finally(() => redis.disconnect());
  }

  async stop(signal?: NodeJS.Signals): Promise<void> {
    await Promise.all(this.members.filter(({ name }) => name !== 'redis').map((each) => each.stop(signal)));
    await this.redis.stop(signal);
  }

  /** The workers that have claimed the item's run, in order. */
  claimsOf(id: string): { worker: string; at: string }[] {
    return this.foundry
      .read(`runs/${id}/journal.jsonl`)
      .split('\n')
      .filter((line) => line.startsWith('{"type":"claim"'))
      .flatMap((line) => (tryParseJson(line) as { worker: string; at: string } | undefined) ?? []);
  }

  /** The living worker that claimed the item last. */
  async holderOf(id: string): Promise<FleetMember> {
    return until(`a worker holds ${id}`, () =>
      this.named('worker').find((member) => member.id === this.claimsOf(id).at(-1)?.worker),
    );
  }

  /** The pid of a session's keeper, as that keeper knows it. */
  keeperOf(id: string, session: string): number {
    const folder = readdirSync(join(this.foundry.home, 'runs', id, 'sessions')).find((name) =>
      name.includes(session),
    );
    return Number(this.foundry.read(`runs/${id}/sessions/${folder}/lock`));
  }

  private add(name: string, argv: string[], options: MemberOptions): FleetMember {
    const logPath = join(this.foundry.folder, `${name}-${this.members.length}.log`);
    const env = { ...this.foundry.env, FOUNDRY_HTTP_ADDR: '127.0.0.1:0', ...options.env };
    const member = new FleetMember(name, argv, logPath, { restart: this.restart, ...options, env });
    this.members.push(member);
    return member;
  }
}
