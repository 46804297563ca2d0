import { messageOf } from '#domain/errors';
import { failedRequired, type GateResult } from '#domain/gates/gate';
import { type TrunkTrial, trialOf } from '#domain/gates/repairs';
import { Stopped } from '#host/processes/supervision';
import { interruptsRun } from '#operations/engine/interruptions';
import type { Step } from '#operations/engine/step';
import type { PinnedProject } from './pinned-project';

/** Tries on trunk's untouched `commit` those failed checks that `earlier` does not cover, and adds how they did to it. */
export async function tryOnTrunk(
  project: PinnedProject,
  step: Step,
  { name: part, commit }: { name: string; commit: string },
  results: readonly GateResult[],
  earlier: readonly TrunkTrial[],
): Promise<TrunkTrial[]> {
  const { run } = project;
  const { gates: all } = project.settings;
  const isNew = ({ name }: { name: string }) => !earlier.some((trial) => trial.name === name);
  const failed = failedRequired(results)
    .filter(isNew)
    .map(({ name }) => name);
  // The checks before a failed one run too, since it may need what they build.
  const gates = all
    .slice(0, all.findLastIndex(({ name }) => failed.includes(name)) + 1)
    .filter(({ required }) => required);
  // Checks that the work brings along say nothing about trunk.
  if (gates.length === 0 || project.settings.checks_from_work) return [...earlier];

  const untried: TrunkTrial[] = gates.map(({ name }) => ({ name }));
  const trials = await step.once(`${part}-trials`, () =>
    project
      .onTrunk(step, part, { suffix: '-trunk', setsUp: true, commit }, async (workspace, work) => {
        if ((await project.setUp(step, `${part}-setup`, workspace, work.commit)).failure) return untried;
        const tried = await project.runGates(step, { name: `${part}-check`, workspace, work, gates });
        return tried.results.map(trialOf);
      })
      .catch((error: unknown) => {
        if (interruptsRun(error) || error instanceof Stopped) throw error;
        // The repair can go ahead without this knowledge.
        run.context.logger.warn(
          { item: run.item.id },
          `could not try its checks on trunk: ${messageOf(error)}`,
        );
        return untried;
      }),
  );
  return [...earlier, ...trials.filter(isNew)];
}
