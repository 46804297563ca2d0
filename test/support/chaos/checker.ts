// Judges a chaos run without Foundry's code or stores: from git, the agents' own log, the process table, and
// what the run's client was told.
import { execFileSync } from 'node:child_process';

/** A scoped run or a product, in a repository of its own. */
export interface Undertaking {
  name: string;
  path: string;
  /** `finished`, or the last that its owner was told. */
  state: string;
}

export interface Evidence {
  /** The lines that agent.sh wrote. */
  launches: string[];
  /** Each project's checkout. */
  repositories: Record<string, string>;
  scopedRuns: Undertaking[];
  products: Undertaking[];
  /** The tasks that the API acknowledged. */
  acknowledged: string[];
  /** Every state in which the client saw an item, in order. */
  statesSeen: Map<string, string[]>;
  /** What Watch delivered about each item. */
  events: { id: string; item: string; type: string; state: string }[];
  /** The run's processes that are still alive, apart from the services. */
  leftAlive: string[];
  caps: { max_running: number; max_per_repository: number };
}

/** The plan that agent.sh gives: what each objective waits for. */
export const PLAN = { a: [], b: [], c: [], d: ['a', 'b'], e: ['d'] };
export const PLAN_PARALLEL = 2;

const SETTLED = ['landed', 'preserved', 'needs_decision', 'failed', 'cancelled'];

const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', args, { cwd, encoding: 'utf8', env: { PATH: process.env.PATH } })
    .split('\n')
    .filter(Boolean);

const repeated = (keys: string[]) => keys.filter((key, index) => keys.indexOf(key) !== index);

const pathsOf = (undertakings: Undertaking[]) =>
  Object.fromEntries(undertakings.map(({ name, path }) => [name, path]));

const trailer = (key: string) => `%(trailers:key=${key},valueonly,separator=%x2C)`;

/** The violations of each kind, described. A sound run has none. */
export function check(evidence: Evidence) {
  const lines = evidence.launches.map((line) => line.split(' '));
  const linesOf = (kind: string) => lines.filter(([first]) => first === kind).map((line) => line.slice(1));
  const { scopedRuns, products } = evidence;
  const landings = [
    ...Object.values({ ...evidence.repositories, ...pathsOf(scopedRuns) }).flatMap(landingsIn),
    ...products.flatMap(codeCommitsOf),
  ];
  const passedTrees = new Set(linesOf('passed').map(([, tree]) => tree));
  // Each agent lists, as `item.project`, those that were alive as it started, itself among them.
  const crowds = linesOf('start').map((line) => line.slice(2));
  return {
    'acknowledged items lost': lostItems(evidence, linesOf('wrote')),
    'scoped runs and products unfinished': [...scopedRuns, ...products]
      .filter(({ state }) => state !== 'finished')
      .map(({ name, state }) => `${name} is ${state}`),
    'agents alive twice': crowds.flatMap(repeated),
    'finished steps repeated': repeatedSteps(lines),
    'double landings': repeated(landings.map(({ item }) => item)),
    'landed trees with no passing receipt': landings
      .filter(({ tree, receipt }) => !/^rcp_[0-9a-f]{24}$/.test(receipt) || !passedTrees.has(tree))
      .map(({ commit }) => commit),
    'orphan processes': evidence.leftAlive,
    'cap violations': crowds
      .filter((crowd) => exceedsCaps(crowd, evidence.caps))
      .map((crowd) => crowd.join(' ')),
    'plans run out of order, twice or over their limit': planViolations(evidence, linesOf('planned'), crowds),
    'state changes with no event': unannounced(evidence),
  };
}

export const countsOf = (violations: ReturnType<typeof check>) =>
  Object.fromEntries(Object.entries(violations).map(([kind, found]) => [kind, found.length]));

/** Every commit on trunk but the first is Foundry's. */
function landingsIn(repository: string) {
  const format = `--format=%H %T ${trailer('Foundry-Item')} ${trailer('Foundry-Receipt')}`;
  return git(repository, 'log', '--min-parents=1', format, 'main').map((line) => {
    const [commit = '', tree = '', item = '', receipt = ''] = line.split(' ');
    return { commit, tree, item, receipt };
  });
}

/** A product's documents and the definition of its checks are committed unchecked, and nothing else is. A commit's subject names its task. */
function codeCommitsOf({ name, path }: Undertaking) {
  const format = `--format=%H %T ${trailer('Foundry-Receipt')} %f`;
  return git(path, 'log', '--min-parents=1', format, 'main', '--', ':!docs', ':!.foundry/project.json').map(
    (line) => {
      const [commit = '', tree = '', receipt = '', subject = ''] = line.split(' ');
      return { commit, tree, item: `${name} ${subject}`, receipt };
    },
  );
}

/** An item is lost if it never settled, no agent worked on it, or a file that one wrote is not where it belongs. */
function lostItems(evidence: Evidence, written: string[][]): string[] {
  const { acknowledged, statesSeen, scopedRuns, products } = evidence;
  const repositories = { ...evidence.repositories, ...pathsOf([...scopedRuns, ...products]) };
  const filesOn = (pattern: string) =>
    new Set(
      Object.entries(repositories).flatMap(([project, path]) =>
        git(path, 'for-each-ref', '--format=%(objectname)', pattern)
          .flatMap((commit) => git(path, 'ls-tree', '-r', '--name-only', commit))
          .map((file) => `${project} ${file}`),
      ),
    );
  const [onTrunk, onAnyRef] = [filesOn('refs/heads/main'), filesOn('refs/heads')];
  return [...new Set([...acknowledged, ...written.map(([item = '']) => item)])].flatMap((item) => {
    const isFinishedProduct = products.some(({ name, state }) => name === item && state === 'finished');
    const state = isFinishedProduct ? 'landed' : (statesSeen.get(item)?.at(-1) ?? 'unknown');
    const files = written.filter(([writer]) => writer === item).map((line) => line.slice(1).join(' '));
    const missing = files.filter((file) => !(state === 'landed' ? onTrunk : onAnyRef).has(file));
    if (!SETTLED.includes(state)) return `${item} is ${state}`;
    if (files.length === 0) return `${item} is ${state}, and no agent worked on it`;
    return missing.length > 0 ? `${item} is ${state} without ${missing.join(', ')}` : [];
  });
}

/** A start after the step's end, or two ends of steps that ran side by side. A check ends when it passes, or fails a third time. */
function repeatedSteps(lines: string[][]): string[] {
  const finished = new Set<string>();
  const again = new Set<string>();
  const failures = new Map<string, number>();
  for (const [said, item, step] of lines) {
    const key = `${item} ${step}`;
    if (said === 'failed') failures.set(key, (failures.get(key) ?? 0) + 1);
    const kind = said === 'failed' && (failures.get(key) ?? 0) >= 3 ? 'end' : said;
    if ((kind === 'start' || kind === 'end') && finished.has(key)) again.add(key);
    if (kind === 'end') finished.add(key);
    // It was ended between saying so and exiting.
    if (kind === 'interrupted') finished.delete(key);
  }
  const story = (key: string) =>
    lines.filter((line) => `${line[1]} ${line[2]}` === key).map(([kind]) => kind);
  return [...again].map((key) => `${key}: ${story(key).join(', ')}`);
}

/** Each coder of a plan logs its campaign and objective, and the objectives that were on the trunks as it started. */
function planViolations({ launches }: Evidence, planned: string[][], crowds: string[][]): string[] {
  const campaignOf = new Map(planned.map(([item, campaign]) => [item, campaign]));
  const early = planned.flatMap(([item, campaign, id, ...landed]) =>
    PLAN[id as keyof typeof PLAN]
      .filter((other) => !landed.includes(other))
      .map((other) => `${item} began ${id} of ${campaign} before ${other} had landed`),
  );
  const twice = repeated(
    [...new Set(planned.map((line) => line.slice(0, 3).join(' ')))].map((key) => key.replace(/^\S+ /, '')),
  );
  const crowded = crowds.flatMap((crowd) => {
    const campaigns = [...new Set(crowd)].flatMap((agent) => campaignOf.get(agent.split('.')[0]) ?? []);
    return campaigns
      .filter((name) => campaigns.filter((other) => other === name).length > PLAN_PARALLEL)
      .slice(0, 1);
  });
  // A pause makes an advance stand down after its formation, so only the plans are counted.
  const plans = launches.filter((line) => line.startsWith('replanned '));
  return [
    ...early,
    ...twice.map((key) => `${key} had two cycles`),
    ...crowded.map((name) => `${name} ran too many at once`),
    ...plans,
  ];
}

function exceedsCaps(crowd: string[], caps: Evidence['caps']): boolean {
  const projects = [...new Set(crowd)].map((agent) => agent.split('.')[1]);
  return (
    projects.length > caps.max_running ||
    projects.some((project) => projects.filter((other) => other === project).length > caps.max_per_repository)
  );
}

/** The states that were seen must appear, in their order, among those that the item's events tell of, once each. */
function unannounced({ statesSeen, events }: Evidence): string[] {
  const twice = repeated(events.map(({ id }) => id)).map((id) => `${id} was delivered twice`);
  const gaps = [...statesSeen].flatMap(([item, seen]) => {
    const told = events
      .filter((event) => event.item === item && event.type !== 'work_item_taken_over')
      .map(({ state }) => state);
    const ran = seen.some((state) => state !== 'cancelled' && SETTLED.includes(state));
    const expected = [...new Set(['queued', ...(ran ? ['running'] : []), ...seen])];
    const inOrder =
      expected.filter((state) => told.includes(state)).join() ===
      [...new Set(told)].filter((state) => expected.includes(state)).join();
    const whole = expected.every((state) => told.includes(state)) && told.at(-1) === seen.at(-1);
    return inOrder && whole
      ? []
      : `${item} was seen ${seen.join(', ')}, but its events say ${told.join(', ')}`;
  });
  return [...twice, ...gaps];
}
