import { invalid } from '#domain/errors';
import { cyclesInLine } from '#domain/flows/cycle-order';
import { answersAll, type FeedbackItem, isUnresolved, stateOf } from '#domain/flows/feedback';
import type { FlowRun } from '#domain/flows/request';
import { endingOf } from '#domain/flows/workfile';
import { declared } from '#domain/graph/rows';
import { runnerError } from '#domain/tasks/judgement';
import type { Judgement } from '#domain/tasks/verdict';
import { oneLine } from '#domain/text';
import { doneCycles } from '#host/flows/attest-branch';
import { cycleToRepeat } from '#host/flows/merge-trunk';
import { orchestrate } from '#operations/flows/orchestrate';
import { gitOf, type Site } from '#operations/flows/site';
import { beginStage } from '#operations/flows/stages';
import { createWork, deleteWork, lackingInputs, retryStage } from '#operations/flows/workfile';
import { soundConfig } from '#stores/flows/config-files';
import { readFlowState } from '#stores/flows/flow-state';
import { readFeedback, readHistory, readWork } from '#stores/flows/work-files';
import type { WorkerSite } from './flow-site';
import { runStage } from './stage-turns';

/**
 * Takes a flow through its cycles, and returns a verdict if it cannot be finished. Where it stands is in its checkout
 * alone, so a successor simply begins again.
 */
export async function takeThrough(
  site: WorkerSite,
  request: FlowRun,
  { goal, base, hasNotes }: { goal: string; base: string; hasNotes: boolean },
): Promise<Judgement | undefined> {
  const { root, step } = site;
  await step.once('revive', () => revive(site));
  // An owner who resumes a finished flow with a note wants something changed, so its last cycle runs again.
  await step.once('reopen', async () => {
    if (!hasNotes || readWork(root) || (await nextCycle(site, request, base)) !== undefined) return;
    if (await cycleToRepeat(gitOf(site), base)) return;
    const last = (await doneCycles(gitOf(site), base, 'HEAD')).at(-1)?.work;
    if (last && !last.goal.startsWith(goal.trim()))
      await createWork(site, { flow: request.flow, cycle: last.settings.cycle, goal });
  });
  for (;;) {
    step.checkpoint();
    const work = readWork(root);
    const { active } = readFlowState(root);
    if (!work) {
      const again = await cycleToRepeat(gitOf(site), base);
      const cycle = again?.cycle ?? (await nextCycle(site, request, base));
      if (cycle === undefined) return undefined;
      await createWork(site, {
        flow: request.flow,
        cycle,
        goal: again ? `${goal.trim()}\n\n${again.note}` : goal,
      });
    } else if (work.settings.status === 'failed')
      return runnerError('flow_failed', `${work.settings.cycle} failed: ${work.settings.reason}`);
    else if (active) await runStage(site, active, request.rulings);
    else {
      const next = await orchestrate(site);
      if (next.action === 'violation') return runnerError('flow_violation', next.details);
      if (next.action === 'blocked')
        return {
          verdict: 'defect',
          diagnosis: `${next.cycle} is blocked: ${next.reason}`,
          failure_kind: 'flow_blocked',
        };
      if (next.action === 'human_appraise') {
        // An answer is for the appraisal that was waiting, and for no later one.
        const moment = `${next.cycle} ${readHistory(root).length}`;
        const answers =
          (await step.once('answered', () => moment)) === moment &&
          answersAll(request.rulings, readFeedback(root));
        if (!answers)
          return question(site.task.run.item.id, next.cycle, readFeedback(root).filter(isUnresolved));
      }
      await (next.action === 'done' ? deleteWork(site, true) : beginStage(site, next));
    }
  }
}

/** A resumed flow that had failed tries that stage again, and one that was blocked begins its cycle again. */
async function revive(site: Site): Promise<void> {
  const work = readWork(site.root);
  if (work?.settings.status === 'failed') await retryStage(site);
  else if (work && endingOf(readHistory(site.root))?.route === 'blocked') await deleteWork(site, true);
}

/** The cycle that was asked for, and after it the first in line whose inputs are there. */
async function nextCycle(site: Site, request: FlowRun, base: string): Promise<string | undefined> {
  const config = soundConfig(site.root);
  const done = (await doneCycles(gitOf(site), base, 'HEAD')).map(({ work }) => work.settings.cycle);
  const inLine = cyclesInLine(config, request, done);
  if (done.length === 0 && request.cycle !== undefined) return request.cycle;
  for (const id of inLine)
    if ((await lackingInputs(site, config, declared(config.cycles, 'cycle', id))).length === 0) return id;
  if (done.length === 0)
    throw invalid(`no cycle of ${request.flow} has its inputs; commit a file that one needs`);
  return undefined;
}

function question(itemId: string, cycle: string, open: readonly FeedbackItem[]): Judgement {
  const items = open.map((item) => `${item.id} (${stateOf(item)}, ${item.file}): ${oneLine(item.text, 300)}`);
  const answer = `foundry flow feedback ${itemId}`;
  return {
    verdict: 'blocked_on_decision',
    finding: [`${cycle} waits for your appraisal`, ...items].join('; '),
    options: [
      `${answer} --approve`,
      ...(open.length > 0 ? [`${answer} --reject ID --reason TEXT`] : []),
      `${answer} --add TEXT`,
    ],
    failure_kind: 'human_appraisal',
  };
}
