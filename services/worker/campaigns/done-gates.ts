import type { Campaign } from '#domain/campaigns/campaign';
import { ABSENT_ARTIFACTS, type DoneCheck, doneChecksOf, notRun } from '#domain/campaigns/done-gates';
import { folderOfProject } from '#domain/campaigns/folders';
import type { GateResult } from '#domain/gates/gate';
import { runCheck } from '#host/gates/run-check';
import { allEnded } from '#host/processes/all-ended';
import type { Place } from '#host/processes/place';
import type { Step } from '#operations/engine/step';
import type { PinnedProject } from '../gates/pinned-project';
import { type Copy, onCopies } from './trunks';

/** Why each check cannot run, or nothing. It is asked before any runs, since one could create another's artifact. */
const obstaclesTo = (
  step: Step,
  name: string,
  checks: readonly DoneCheck[],
  place: Place,
  failure?: string,
) =>
  step.once(`${name}-artifacts`, () =>
    Promise.all(
      checks.map(async ({ artifacts }) => {
        const sizes = await Promise.all(artifacts.map((path) => place.sizeOf(path)));
        const absent = artifacts.filter((_path, index) => sizes[index] === undefined);
        return failure ?? (absent.length > 0 ? `${ABSENT_ARTIFACTS}: ${absent.join(', ')}` : '');
      }),
    ),
  );

/** Sets a copy of one trunk up, and runs these checks on it. The receipt is that project's. */
export async function runOnTrunk(
  step: Step,
  name: string,
  checks: readonly DoneCheck[],
  { project, workspace, work }: Omit<Copy, 'path'>,
): Promise<GateResult[]> {
  if (checks.length === 0) return [];
  const { failure } = await project.setUp(step, `${name}-setup`, workspace, work.commit);
  const obstacles = await obstaclesTo(step, name, checks, workspace, failure?.detail);
  const gates = checks
    .filter((_check, index) => !obstacles[index])
    .map((check) => ({ ...check, timeout: project.settings.timeout_secs }));
  const { results } = await project.runGates(step, { name: `${name}-done`, workspace, work, gates });
  return checks.map(
    (check, index) =>
      results.find((result) => result.name === check.name) ?? notRun(check, obstacles[index] ?? ''),
  );
}

/** It writes no receipt, since a receipt speaks of one tree, and these results depend on several. */
async function runOverAll(
  step: Step,
  name: string,
  checks: readonly DoneCheck[],
  copies: readonly Copy[],
  place: Place,
): Promise<GateResult[]> {
  const failures: string[] = [];
  // In order, since one project's setup may use an earlier one's folder.
  for (const [index, { project, workspace, work }] of copies.entries()) {
    const { failure } = await project.setUp(step, `${name}-${index}-setup`, workspace, work.commit, false);
    if (failure) failures.push(`In ${project.name}: ${failure.detail}`);
  }
  const obstacles = await obstaclesTo(step, name, checks, place, failures.join('\n') || undefined);
  const timeout = Math.max(...copies.map(({ project }) => project.settings.timeout_secs));
  const undoEdits = async () => {
    await allEnded(copies.map(({ workspace, work }) => workspace.undoEdits(work.commit)));
  };
  const results: GateResult[] = [];
  for (const [index, check] of checks.entries()) {
    const [part, obstacle] = [`${name}-done-${index}`, obstacles[index]];
    const run = async () => {
      const { result } = await runCheck(step, part, { ...check, timeout }, place, undoEdits);
      if (check !== checks.at(-1)) await undoEdits();
      return result;
    };
    results.push(obstacle ? notRun(check, obstacle) : await step.once(part, run));
  }
  return results;
}

/** One result for each done gate, in their order. Only the projects that a gate needs are copied and set up. */
export async function runDoneGates(
  step: Step,
  name: string,
  campaign: Campaign,
  trunks: readonly PinnedProject[],
): Promise<GateResult[]> {
  const checks = doneChecksOf(campaign);
  const checksIn = (project: string | undefined) => checks.filter((check) => check.project === project);
  const run = trunks[0]?.run;
  if (!run) return [];
  const results: GateResult[] = [];

  // Each in a folder of its own, so that `../other` finds nothing, as in a task.
  const apart = trunks
    .filter((project) => checksIn(project.name).length > 0)
    .map((project, index) => ({ project, path: `${index}/${folderOfProject(project.name)}` }));
  if (apart.length > 0) {
    const part = `${name}-each`;
    const each = await onCopies(run, step, { name: part, copies: apart, purpose: 'apart' }, (copies) =>
      allEnded(
        copies.map((copy, index) => runOnTrunk(step, `${part}-${index}`, checksIn(copy.project.name), copy)),
      ),
    );
    results.push(...each.flat());
  }

  const overAll = checksIn(undefined);
  if (overAll.length > 0) {
    const part = `${name}-all`;
    const copies = trunks.map((project) => ({ project, path: folderOfProject(project.name) }));
    results.push(
      ...(await onCopies(run, step, { name: part, copies, purpose: 'gates' }, (made, place) =>
        runOverAll(step, part, overAll, made, place),
      )),
    );
  }
  return checks.flatMap((check) => results.filter((result) => result.name === check.name));
}
