import type { RunSettings } from '#domain/events/catalogue';
import { payloadsOf } from '#domain/events/catalogue';
import { GATE_FILES } from '#domain/gates/definitions';
import type { TurnResult } from '#domain/tasks/events';
import { judgeWork, runnerError } from '#domain/tasks/judgement';
import { parseTaskRequest } from '#domain/tasks/request';
import { blocked } from '#domain/tasks/result';
import type { Judgement } from '#domain/tasks/verdict';
import { explainVerdict } from '#domain/tasks/verdict';
import { listSome, shortCommit } from '#domain/text';
import { lastJudged } from '#domain/work-items/lineage';
import { diffHash } from '#host/flows/attest-branch';
import { defineWorkflow } from '#operations/engine/workflow';
import { validatorsFor } from '../flows/flow-terms';
import { withChecksAt } from '../gates/resolve-gates';
import { scopedTerms } from '../scoped/scoped-workflow';
import { turnEnded } from './execute-task';
import { endBeforeWork } from './failures';
import { inspectTurn } from './inspect-turn';
import { pinSettings } from './open-task';
import { earlierWork, prepareWorkspace, runSetup } from './prepare-workspace';
import { reviewTask } from './review-task';
import type { TaskTerms } from './task';
import { Task } from './task';
import { seeToTheEnd } from './task-workflow';
import { verifyGates } from './verify-gates';

/** Lands work that its owner has approved, or a revert that they asked for. The checks still decide, and no agent runs. */
export const landWorkflow = defineWorkflow(
  { name: 'land', version: 1, onFailure: endBeforeWork },
  async (run) => {
    const { scoped_task, flow_run, approved_work: approved } = parseTaskRequest(run.root.payload);
    if (!approved) throw new Error('the request holds no approval');
    const terms: TaskTerms = {
      ...(scoped_task && scopedTerms(scoped_task)),
      ...(flow_run && {
        claims: earlierFlowClaims,
        moreGates: (task, commit) => validatorsFor(task, earlierFlow(task), commit),
      }),
      takesNoRepair: true,
    };
    const task = new Task(run, await pinSettings(run, terms), undefined, terms);
    const verdict: Judgement = approved.gaps
      ? { verdict: 'remainder', gaps: approved.gaps }
      : { verdict: 'complete' };

    return seeToTheEnd(task, async () => {
      task.settings = await readOwnChecks(task);
      task.prepared = await prepareWorkspace(task);
      const { conflict } = task.prepared;
      if (conflict) {
        task.sentBack = blocked(
          'trunk_moved_conflict',
          `${task.trunk.branch} has changed ${listSome(conflict.files)} since`,
        );
        return verdict;
      }
      task.started = await runSetup(task);
      const round = task.beginRound();
      const { turn, definitions } = await takeWork(task);
      [round.turn, task.acceptedDefinitions] = [turn, definitions];
      if (turn.verdict) return turn.verdict;
      round.checks = await verifyGates(task, turn.work);
      return reviewTask(task, round.checks, async () => ({
        verdict,
        summary: `approved by ${approved.approval.by}`,
      }));
    });
  },
);

/** Work that changes the checks is held to the new ones, and gets the setup that goes with them. */
function readOwnChecks(task: Task): Promise<RunSettings> {
  const { run, settings } = task;
  return run.step<RunSettings>({ name: 'Read Checks' }, async () => {
    const [{ git }, work] = [task.repository, await earlierWork(task)];
    const changed = work ? await git.changedPaths(work.base, work.commit, '--', ...GATE_FILES) : [];
    if (!work || changed.length === 0) return { value: settings, summary: "they are trunk's" };
    const own = await withChecksAt(run, settings, git, work.commit);
    // The owner approves new checks. What the sandbox allows, and which secrets may land, stay trunk's to say.
    const { sandbox, allow_secrets } = settings;
    return {
      value: { ...own, sandbox, allow_secrets, checks_from_work: true },
      summary: `the work brings its own: ${listSome(own.gates.map(({ name }) => name))}`,
    };
  });
}

/** Stands where an agent's turn would. `definitions` is what the work changes of the things that judge it. */
function takeWork(task: Task): Promise<{ turn: TurnResult; definitions: string[] }> {
  return task.run.step({ name: 'Take Work' }, async () => {
    const { work, changedDefinitions: definitions } = await inspectTurn(task);
    const verdict = work.changed
      ? judgeWork(work)
      : runnerError('nothing_to_land', `${task.trunk.branch} has all of this already`);
    const { value: turn, events } = turnEnded(task, { success: !verdict, retry_count: 0, work, verdict });
    const summary = verdict
      ? explainVerdict(verdict)
      : `it is on ${task.trunk.branch} at ${shortCommit(work.base)}`;
    return { value: { turn, definitions }, events, success: !verdict, summary };
  });
}

function earlierFlow(task: Task) {
  const { context, item } = task.run;
  const made = context.ledger.read((ledger) => lastJudged(item, (id) => ledger.get(id)));
  const events = context.traces.find(made?.root_event_id ?? '')?.events ?? [];
  return payloadsOf(events, 'execution_completed').at(-1)?.flow;
}

/** What the flow attested of its work, if that work is still the very same. */
async function earlierFlowClaims(task: Task, { parent, tree }: { parent: string; tree: string }) {
  const flow = earlierFlow(task);
  return flow && (await diffHash((await task.mirror()).git, parent, tree)) === flow.diff_sha256 ? flow : {};
}
