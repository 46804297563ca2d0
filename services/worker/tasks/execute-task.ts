import { EXECUTOR } from '#domain/agents/provider';
import type { KnownEvent } from '#domain/events/catalogue';
import { memorySection } from '#domain/memory/prompt-section';
import { briefOf } from '#domain/tasks/brief';
import { proposedSubject } from '#domain/tasks/commit-subject';
import { judgeTurn } from '#domain/tasks/judgement';
import { executionPrompt } from '#domain/tasks/prompts';
import { needsNoAuthor, parseTaskRequest } from '#domain/tasks/request';
import { explainVerdict } from '#domain/tasks/verdict';
import { oneLine, truncate } from '#domain/text';
import { recall } from '#operations/memory/recall';
import { agentTurn } from '../agents/agent-turn';
import type { Block } from '../engine/block';
import { endedByError, reviewed, stoppedVerdict } from './endings';
import { inspectTurn } from './inspect-turn';
import { commitPolicyOf, taskWorkspace } from './run-workspace';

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
      workspace: taskWorkspace(run),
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
