import { deservesRepair } from '#domain/gates/repairs';
import type { Repair } from '#domain/tasks/events';
import type { Judgement } from '#domain/tasks/verdict';
import type { TaskEnding } from '#domain/work-items/settlement';
import { defineWorkflow } from '#operations/engine/workflow';
import { requestAdvance } from '../campaigns/request-advance';
import type { ItemRun } from '../engine/item-run';
import { executeTask } from './execute-task';
import { endBeforeWork, judgeFailure } from './failures';
import { finalizeTask } from './finalize-task';
import { openTask } from './open-task';
import { prepareWorkspace, runSetup } from './prepare-workspace';
import { reviewTask } from './review-task';
import type { Task, TaskTerms } from './task';
import { requestRepair, verifyGates } from './verify-gates';

export const taskWorkflow = defineWorkflow({ name: 'task', version: 2 }, async (run: ItemRun) => {
  const ending = await buildAndLand(run).catch(run.recover(endBeforeWork(run)));
  if (run.item.kind === 'campaign_cycle') await requestAdvance(run, ending.result);
  return ending;
});

export async function buildAndLand(run: ItemRun, terms?: TaskTerms): Promise<TaskEnding> {
  // Pins the checks and finds the agent. If either fails, nothing has been paid for.
  const task = await openTask(run, terms);
  // From here on there may be work, so a step that fails only gives the task its verdict.
  const verdict = await build(task).catch(run.recover(judgeFailure(task)));
  // Lands the work if the verdict allows it, and preserves it if not.
  return finalizeTask(task, verdict);
}

async function build(task: Task): Promise<Judgement> {
  task.prepared = await prepareWorkspace(task);
  task.started = await runSetup(task);

  let repair: Repair | undefined;
  for (;;) {
    const round = task.beginRound();
    round.turn = await executeTask(task, repair);
    // The agent failed, asked a question, or did something that no check could make good.
    if (round.turn.verdict) return round.turn.verdict;

    round.checks = await verifyGates(task, round.turn);
    if (!deservesRepair(round.checks, task.settings.repairs)) return reviewTask(task, round.checks);
    repair = await requestRepair(task, round.checks);
  }
}
