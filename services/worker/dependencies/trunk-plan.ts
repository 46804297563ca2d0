import { HOLDS_FILE, parseHolds } from '#domain/dependencies/exceptions';
import { toolOf } from '#domain/dependencies/lockfiles';
import { type DependencyPlan, oldestLocked, planUpdates, policyOf } from '#domain/dependencies/plan';
import { type Listing, listingCommand, readListing } from '#domain/dependencies/versions';
import { hasCode, messageOf } from '#domain/errors';
import type { Advisory } from '#domain/maintenance/scanners';
import { allowedEnvironment } from '#domain/processes/environment';
import { succeeded } from '#domain/processes/exit';
import { deadlineSecs, type Project, trunkOf } from '#domain/registry/project';
import { dependenciesAt, fileAt } from '#host/dependencies/committed';
import { Git } from '#host/git/git';
import { localTip } from '#host/git/trunk';
import type { Workspace } from '#host/workspaces/workspace';
import type { Step } from '#operations/engine/step';
import { sandboxOf } from '#operations/registry/projects';
import type { ItemRun } from '../engine/item-run';
import { inFreshWorkspace } from '../gates/fresh-workspace';
import { runTool } from '../maintenance/run-tool';

const LOOKUPS_AT_ONCE = 4;
const LOOKUP_DEADLINE_MS = 120_000;

type Listings = Record<string, Listing>;

/** With an `error`, a file of trunk's is at fault, and nothing may be updated. */
export type TrunkPlan = DependencyPlan | { error: string };

/**
 * Plans the updates of trunk as it stands, and records that under `name`. Nothing, for a project that is not npm's or
 * pnpm's. The registry is asked once in a step, however often it plans.
 */
export async function planTrunk(
  run: ItemRun,
  step: Step,
  name: string,
  project: Project,
  advisories: readonly Advisory[] = [],
): Promise<TrunkPlan | undefined> {
  if (project.stack !== 'typescript') return undefined;
  return step.once(`${name}-plan`, async () => {
    const git = new Git(project.path);
    const commit = await step.once(`${name}-commit`, () => localTip(trunkOf(project)));
    try {
      const found = await dependenciesAt(git, commit);
      if (!found) return undefined;
      const { lockfile, dependencies } = found;
      const holds = parseHolds(await fileAt(git, commit, HOLDS_FILE));
      const wanted = oldestLocked(dependencies);
      const listings = await step.once('listings', () =>
        wanted.length > 0 ? listReleases(run, step, project, commit, toolOf(lockfile), wanted) : {},
      );
      return planUpdates({ dependencies, holds, listings, advisories }, policyOf(project), Date.now());
    } catch (error) {
      if (!hasCode(error, 'INVALID_ARGUMENT', 'FAILED_PRECONDITION')) throw error;
      return { error: messageOf(error) };
    }
  });
}

/** The tool obeys the repository's settings, so it runs as the repository's code does. */
async function listReleases(
  run: ItemRun,
  step: Step,
  project: Project,
  commit: string,
  tool: string,
  wanted: readonly [name: string, oldest: string][],
): Promise<Listings> {
  const deadlineMs = deadlineSecs(project) * 1000;
  const lookUp = async (workspace: Workspace, index: number, name: string, oldest: string) => {
    const { exit, stdout, ending } = await runTool(workspace, step, `lookup-${index}`, project, {
      argv: listingCommand(tool, name, oldest),
      env: allowedEnvironment(step.env),
      deadline_ms: Math.min(deadlineMs, LOOKUP_DEADLINE_MS),
    });
    const listing = readListing({ succeeded: succeeded(exit), stdout, ending: `${tool} ${ending}` });
    return 'error' in listing
      ? { error: exit.refused ? `${tool} ${ending}` : step.redact(listing.error) }
      : listing;
  };
  const sandbox = await sandboxOf(run.context, project, commit);
  const place = { name: 'lookups', trunk: trunkOf(project), commit, deadlineMs, sandbox };
  return inFreshWorkspace(run, step, place, async (workspace) => {
    const listings: [string, Listing][] = [];
    const waiting = wanted.entries();
    const takeTurns = async () => {
      for (const [index, [name, oldest]] of waiting)
        listings.push([name, await lookUp(workspace, index, name, oldest)]);
    };
    // All must have ended before the workspace goes.
    for (const outcome of await Promise.allSettled(Array.from({ length: LOOKUPS_AT_ONCE }, takeTurns)))
      if (outcome.status === 'rejected') throw outcome.reason;
    return Object.fromEntries(listings);
  });
}
