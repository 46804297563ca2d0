import { type GateResult, sameGates } from '#domain/gates/gate';
import { failsOnlyWhereTrunkDoes } from '#domain/gates/repairs';
import { Stopped } from '#host/processes/supervision';
import { interruptsRun } from '#operations/engine/interruptions';
import type { Step } from '#operations/engine/step';
import { holdProject } from '../gates/project-health';
import { readSettings } from '../gates/resolve-gates';
import { tryOnTrunk } from '../gates/trunk-trial';
import type { Task } from './task';

/** Whether each check that has failed in `results` fails on trunk's `commit` too. */
export async function isRedWithoutIt(
  task: Task,
  step: Step,
  name: string,
  commit: string,
  results: readonly GateResult[],
) {
  const trials = await tryOnTrunk(task, step, { name, commit }, results, []).catch((error: unknown) => {
    if (!(error instanceof Stopped)) throw error;
    return [];
  });
  return failsOnlyWhereTrunkDoes(results, trials);
}

/** Holds the project for its red `commit`, unless trunk has been mended since, or has other checks by now. */
export async function holdIfStillRed(
  task: Task,
  step: Step,
  commit: string,
  results: readonly GateResult[],
): Promise<void> {
  const tip = await step.once('hold-tip', async () => {
    const now = await readSettings(task.run, 'task').catch((error: unknown) => {
      if (interruptsRun(error)) throw error;
      return { ...task.settings, trunk_commit: commit };
    });
    return sameGates(now.gates, task.settings.gates) ? now.trunk_commit : undefined;
  });
  if (tip && (tip === commit || (await isRedWithoutIt(task, step, 'tip', tip, results))))
    await step.once('hold', () => holdProject(task, tip, results));
}
