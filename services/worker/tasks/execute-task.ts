import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { EXECUTOR } from '#domain/agents/provider';
import type { KnownEvent } from '#domain/events/catalogue';
import { memorySection } from '#domain/memory/prompt-section';
import { briefOf } from '#domain/tasks/brief';
import { proposedSubject } from '#domain/tasks/commit-subject';
import { judgeTurn, type TurnFacts } from '#domain/tasks/judgement';
import { executionPrompt } from '#domain/tasks/prompts';
import { needsNoAuthor, parseTaskRequest } from '#domain/tasks/request';
import { explainVerdict, parseBlocker, type Verdict } from '#domain/tasks/verdict';
import { BLOCKER_FILE } from '#domain/tasks/work';
import { oneLine, truncate } from '#domain/text';
import { commitsMadeHere } from '#host/git/commits-made';
import { onTrunk } from '#host/git/trunk';
import type { Worktree } from '#host/git/worktree';
import { recall } from '#operations/memory/recall';
import { readTail } from '#stores/files/lines';
import { agentTurn } from '../agents/agent-turn';
import type { Block } from '../engine/block';
import type { Run } from '../engine/run';
import { endedByError, reviewed, stoppedVerdict } from './endings';
import { changedDefinitions, commitPolicyOf, snapshotWork, taskWorktree } from './workplace';

/** One turn of the coding agent: the first, or a repair. */
export const executeTask: Block = {
  name: 'Execute Task',
  kind: 'mutator',
  consumes: ['task_run_started', 'retry_requested'],
  accepts: (_trigger, run) => !needsNoAuthor(run.root.payload),
  simulate: () => [{ event_type: 'execution_completed', payload: { success: true, retry_count: 0 } }],

  async execute(scope) {
    const { run, trigger } = scope;
    const repair = trigger.event_type === 'retry_requested' ? trigger.payload : undefined;
    const request = parseTaskRequest(run.root.payload);
    const subject = [
      request.prompt,
      request.memory_loop_description,
      request.github_issue?.title,
      request.github_issue?.body,
    ].join('\n');
    const prompt = executionPrompt({
      objective: briefOf(request),
      memory: memorySection(await recall(run.context, run.item.project, subject)),
      gates: run.latest('gate_resolution_completed').gates,
      conflict: run.latest('task_run_started').conflict,
      failures: repair?.failure_context,
      policy: commitPolicyOf(run),
      template: run.latest('gate_resolution_completed').commit_template,
    });
    const session = await agentTurn(scope, {
      ...EXECUTOR,
      name: 'agent',
      prompt,
      git: taskWorktree(run).git,
    });
    const facts = await scope.step('inspect', () => inspectTurn(run));
    const judged = judgeTurn({ ...facts, session });
    const verdict = judged?.failure_kind === 'stopped' ? stoppedVerdict(run) : judged;
    const completed: KnownEvent = {
      event_type: 'execution_completed',
      payload: {
        success: session.failure === undefined,
        retry_count: repair?.retry_count ?? 0,
        session_failure: session.failure?.message,
        work: facts.work,
        subject: proposedSubject(session.answer),
        concluded: verdict && true,
      },
    };
    const account = session.failure
      ? `${session.failure.message}; its work is checked all the same`
      : oneLine(session.answer, 200);
    return {
      success: verdict === undefined,
      summary: verdict ? explainVerdict(verdict) : account || 'the agent finished',
      raw_output: truncate(session.answer, 16_384),
      exit_code: session.exit_code,
      events: verdict ? [completed, reviewed(run, verdict)] : [completed],
    };
  },

  afterError: endedByError,
};

export async function inspectTurn(run: Run): Promise<Omit<TurnFacts, 'session'>> {
  const worktree = taskWorktree(run);
  const work = await snapshotWork(run);
  const { trunk } = run.latest('gate_resolution_completed');
  return {
    work,
    blocker: await readBlocker(run, worktree, work.base),
    changedDefinitions: work.changed ? await changedDefinitions(run, work) : [],
    trunkArrivals: await onTrunk(trunk, await commitsMadeHere(worktree)),
  };
}

async function readBlocker(
  { context }: Run,
  { path, git }: Worktree,
  base: string,
): Promise<Verdict | undefined> {
  const file = join(path, BLOCKER_FILE);
  if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  const text = readTail(file, 65_536);
  // One that was committed to trunk by mistake is no question from this agent.
  return text === (await git.readTexts(base, [BLOCKER_FILE]))[BLOCKER_FILE]
    ? undefined
    : parseBlocker(context.redact(text));
}
