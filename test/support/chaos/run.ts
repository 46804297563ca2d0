import { cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TestFleet } from '../fleet';
import { inCheckout } from '../processes';
import { TestRepository } from '../repository';
import { check } from './checker';
import { ChaosClient } from './client';
import { livingProcesses, uses } from './process-scan';
import { EVERY_FAULT, type FaultWeights, Saboteur, seeded } from './saboteur';

const CAPS = { max_running: 4, max_per_repository: 2 };
const PROJECTS = ['north', 'south', 'west'];
const SETTLE_WAIT_MS = 180_000;
const EXIT_WAIT_MS = 10_000;

interface ChaosOptions {
  seed: number;
  faults: number;
  weights?: FaultWeights;
  /** Another `foundry` than this checkout's. */
  program?: string;
}

export const say = (text: string) => void process.stderr.write(`${text}\n`);

/** Tasks and campaigns on three workers, two APIs and two schedulers, under random faults. */
export async function runChaos({ seed, faults, weights = EVERY_FAULT, program }: ChaosOptions) {
  const fleet = await TestFleet.start({ restart: true, program });
  const { folder } = fleet.foundry;
  const [secondApi] = await Promise.all([
    fleet.serveSecondApi(),
    ...['scheduler', 'worker', 'worker', 'worker'].map((service) => fleet.serve(service)),
  ]);
  const repositories = await registerProjects(fleet);
  const client = new ChaosClient([fleet.foundry.client, secondApi], PROJECTS, seeded(-seed));
  const saboteur = new Saboteur(fleet, seeded(seed), weights);
  await client.begin();

  let over = false;
  const sabotage = saboteur.inject(
    faults,
    (done) => done % 50 === 0 && say(`seed ${seed}: ${done} of ${faults} faults`),
  );
  await Promise.all([
    client.keepBusy(() => over),
    sabotage.finally(() => {
      over = true;
    }),
  ]);
  // A wait that runs out is no error here: the checker counts what is left.
  await atMost(SETTLE_WAIT_MS, () => client.look().then(() => client.unsettled.length === 0));
  const isService = (pid: number) =>
    pid === process.pid || fleet.members.some((member) => member.pid === pid);
  const leftAlive = () => [
    ...livingProcesses().filter((each) => uses(each, folder) && !isService(each.pid)),
    ...saboteur.livingKeepers(),
  ];
  await atMost(EXIT_WAIT_MS, () => leftAlive().length === 0);
  const orphans = leftAlive();
  const launches = readFileSync(join(folder, 'notes/launches'), 'utf8').split('\n');
  const events = await client.events();
  const violations = check({
    launches,
    repositories,
    events,
    acknowledged: client.acknowledged,
    statesSeen: client.statesSeen,
    leftAlive: orphans.map(({ pid, command }) => `${pid} ${command}`),
    caps: CAPS,
  });
  const { campaigns } = await fleet.foundry.client.listCampaigns({});
  const fsck = await fleet.foundry.json(['fsck']);
  await fleet.stop();
  for (const { pid } of orphans) if (existsSync(`/proc/${pid}`)) process.kill(pid, 'SIGKILL');
  if (process.env.CHAOS_KEEP)
    cpSync(folder, join(process.env.CHAOS_KEEP, `seed-${seed}-${Date.now()}`), {
      recursive: true,
      verbatimSymlinks: true,
    });
  return {
    violations,
    fsck,
    // No fault may change how an item or a campaign ends.
    wrongEndings: [
      ...client.items
        .filter(({ objective, state }) => state !== (objective === 'Get it wrong' ? 'preserved' : 'landed'))
        .map(({ id, state, reason }) => `${id} is ${state}: ${reason}`),
      ...campaigns
        .filter(({ status }) => status !== 'completed')
        .map(({ name, status }) => `${name} is ${status}`),
    ],
    injected: saboteur.injected,
    items: tally(client.items.map(({ kind, state }) => `${kind} ${state}`)),
    campaigns: tally(campaigns.map(({ status }) => status)),
    processes: tally(
      launches.filter((line) => /^(start|interrupted)/.test(line)).map((line) => line.split(' ')[0] ?? ''),
    ),
    takeovers: events.filter(({ type }) => type === 'work_item_taken_over').length,
  };
}

const tally = (keys: string[]) =>
  Object.fromEntries(
    [...new Set(keys)].sort().map((key) => [key, keys.filter((other) => other === key).length]),
  );

async function atMost(ms: number, done: () => boolean | Promise<boolean>): Promise<void> {
  const giveUpAt = performance.now() + ms;
  while (!(await done()) && performance.now() < giveUpAt) await sleep(200);
}

async function registerProjects({ foundry }: TestFleet): Promise<Record<string, string>> {
  mkdirSync(join(foundry.folder, 'notes/live'), { recursive: true });
  const agent = [inCheckout('test/support/chaos/agent.sh'), join(foundry.folder, 'notes')];
  foundry.defineProvider('chaos', { kind: 'command', command: agent });
  foundry.write('pacing.json', CAPS);
  const config = { setup: [[...agent, 'setup']], checks: [{ name: 'test', command: [...agent, 'check'] }] };
  const paths = PROJECTS.map((name) => [name, join(foundry.folder, name)] as const);
  for (const [name, path] of paths) {
    const reuse = name === PROJECTS[1] && { setup_inputs: ['.gitignore'] };
    const files = {
      '.gitignore': 'deps/\n',
      '.foundry/project.json': JSON.stringify({ ...config, ...reuse }),
    };
    const repository = TestRepository.create(path, files);
    // One lands through a remote, one in a checkout and with its setup reused, and one on a trunk that is not checked out.
    const push = name === PROJECTS[0];
    if (push) repository.addOrigin();
    if (name === PROJECTS[2]) repository.git('checkout', '--quiet', '--detach');
    await foundry.client.registryAdd({ name, path, stack: 'other', agent: 'chaos', branch: 'main', push });
  }
  return Object.fromEntries(paths);
}
