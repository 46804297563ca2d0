import { failedRequired, type GateResult } from '#domain/gates/gate';
import { failedSetup } from '#domain/tasks/judgement';
import { INLINE_DIFF_LIMIT_BYTES } from '#domain/tasks/prompts';
import type { Weakening } from '#domain/tasks/weakening';
import type { TaskWork } from '#domain/tasks/work';
import { truncate } from '#domain/text';
import { commitWithTrunkTests } from '#host/gates/trunk-tests';
import type { Step } from '#operations/engine/step';
import type { Task } from './task';

const MOST_DIFFED_PATHS = 200;

/** If the work changes existing tests or a tool's settings, runs the required checks with trunk's. Nothing, if they pass. */
export async function findWeakening(task: Task, step: Step, work: TaskWork): Promise<Weakening | undefined> {
  // A review that an earlier release began may be under way, and must not be cut off.
  if (step.recorded('reviewer-diff')) return undefined;
  const { git } = await task.mirror();
  const mixed = await step.once('trunk-tests-commit', () =>
    commitWithTrunkTests(git, work, step.sessionFolder('trunk-tests')),
  );
  if (!mixed) return undefined;
  const failures = failedRequired(await check(task, step, work.base, mixed.commit));
  if (failures.length === 0) return undefined;
  const paths = mixed.paths.slice(0, MOST_DIFFED_PATHS).map((path) => `:(literal)${path}`);
  const diff = await git.run(['diff-tree', '--patch-with-stat', work.base, work.commit, '--', ...paths]);
  return { paths: mixed.paths, failures, diff: truncate(diff, INLINE_DIFF_LIMIT_BYTES) };
}

/** In a workspace of its own, so that the task's holds the work whenever the run is cut off. */
function check(task: Task, step: Step, base: string, mixed: string): Promise<GateResult[]> {
  const purpose = { suffix: '-tests', setsUp: true, commit: base, work: mixed };
  // An honest change is as red each time, so one more try must do for a flake.
  const gates = task.settings.gates
    .filter(({ required }) => required)
    .map((gate) => ({ ...gate, retries: Math.min(gate.retries ?? 0, 1) }));
  return task.onTrunk(step, 'trunk-tests', purpose, async (workspace, work) => {
    const { failure } = await task.setUp(step, 'trunk-tests-setup', workspace, work.commit);
    if (failure) return [failedSetup(failure)];
    return (await task.runGates(step, { name: 'trunk-tests-check', workspace, work, gates })).results;
  });
}
