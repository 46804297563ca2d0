import pRetry from 'p-retry';
import { precondition } from '#domain/errors';
import type { RunSettings } from '#domain/events/catalogue';
import { type GateConfig, withRetries } from '#domain/gates/gate';
import { HOW_TO_ADD_A_CHECK } from '#domain/gates/missing';
import { deadlineSecs, type Project, trunkOf } from '#domain/registry/project';
import { mergeAccess } from '#domain/sandbox/access';
import { listSome, plural } from '#domain/text';
import { gatesAt } from '#host/gates/gate-config';
import { Git } from '#host/git/git';
import { currentTip, forkPoint } from '#host/git/trunk';
import { announce } from '#operations/engine/step';
import { sandboxOf, showProject } from '#operations/registry/projects';
import type { Destination } from '../deliveries/destination';
import type { ItemRun } from '../engine/item-run';

type DestinationOf = (project: Project) => Promise<Destination>;

const toTrunk: DestinationOf = async (project) => ({ trunk: trunkOf(project) });

const repeatsSetup = ({ setup, setup_inputs }: GateConfig) =>
  (setup.length > 0 && !setup_inputs) || undefined;

/** The project's checks and settings, as they are now. */
export async function readSettings(
  run: ItemRun,
  workflow: RunSettings['workflow'],
  destinationOf = toTrunk,
  name = run.root.project,
): Promise<RunSettings> {
  const project = showProject(run.context, name);
  const { trunk, pull_request } = await destinationOf(project);
  const trunk_commit = await currentTip({ ...trunk, push: trunk.push && run.root.throttle === 'full' });
  const config = await gatesAt(new Git(trunk.path), trunk_commit, project);
  // A campaign may be done already, and has gates of its own to show it.
  if (workflow !== 'formation' && !config.gates.some(({ required }) => required))
    throw precondition(`${project.name} has no required check on ${trunk.branch}; ${HOW_TO_ADD_A_CHECK}`);
  const gates = config.gates.map(withRetries);
  return {
    workflow,
    ...config,
    gates,
    trunk,
    trunk_commit,
    pull_request,
    guidance_commit: run.item.follows_up && (await forkPoint(trunkOf(project), trunk_commit)),
    timeout_secs: deadlineSecs(project),
    repeats_setup: repeatsSetup(config),
    sandbox: await sandboxOf(run.context, project, trunk_commit),
  };
}

/** The same settings, with the checks and all else that `commit` defines in the place of their own. */
export async function withChecksAt(
  run: ItemRun,
  settings: RunSettings,
  git: Git,
  commit: string,
): Promise<RunSettings> {
  const config = await gatesAt(git, commit, showProject(run.context, run.root.project));
  if (!config.gates.some(({ required }) => required))
    throw precondition(`${run.root.project} would be left with no required check; give it one by hand`);
  const { workflow, trunk, trunk_commit, pull_request, timeout_secs, checks_from_work, sandbox } = settings;
  return {
    ...{ workflow, trunk, trunk_commit, pull_request, timeout_secs, checks_from_work },
    guidance_commit: settings.guidance_commit,
    ...config,
    gates: config.gates.map(withRetries),
    repeats_setup: repeatsSetup(config),
    sandbox: sandbox && mergeAccess(sandbox, config.sandbox_access),
  };
}

/** Pins the checks, and the project's settings with them, for the run. */
export function resolveGates(
  run: ItemRun,
  workflow: RunSettings['workflow'],
  destinationOf?: DestinationOf,
): Promise<RunSettings> {
  return run.step({ name: 'Resolve Gates' }, async () => {
    // A fetch can fail for a moment.
    const settings = await pRetry(() => readSettings(run, workflow, destinationOf), {
      retries: 1,
      minTimeout: 250,
    });
    const { gates, source } = settings;
    const summary = `${plural(gates.length, 'check')} from ${source}: ${listSome(gates.map(({ name }) => name))}`;
    return { ...announce('gate_resolution_completed', settings), summary };
  });
}
