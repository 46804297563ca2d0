import { type Assessment, completionBlockers } from './assess';
import type { ScopedRun } from './run';

type Kind =
  | 'start'
  | 'review'
  | 'verify'
  | 'complete'
  | 'resume'
  | 'recover'
  | 'inspect'
  | 'research'
  | 'plan'
  | 'design'
  | 'build'
  | 'review_work'
  | 'none';

/** A recommendation. Every command checks for itself. */
export interface NextAction {
  kind: Kind;
  reason: string;
  command: string | null;
  task_id?: string;
}

const action = (kind: Kind, reason: string, words?: string): NextAction => ({
  kind,
  reason,
  command: words ? `foundry work ${words}` : null,
});

export const START = action(
  'start',
  'No scoped change is under way.',
  'start SLUG --spec PATH --contract PATH',
);

export function nextAction(run: ScopedRun, assessment: Assessment): NextAction {
  if (run.status === 'completed') return action('none', 'This change is complete. Another can be started.');
  if (assessment.interrupted)
    return action('recover', `The run was interrupted while ${run.status}.`, 'recover');
  if (run.status === 'paused') return action('resume', 'The run is paused.', 'resume');
  if (run.status === 'verifying' || run.status === 'completing')
    return action('none', `The run is ${run.status}; wait for that to end.`);
  const [blocker = ''] = completionBlockers(run, assessment);
  if (assessment.faults.length > 0) return action('inspect', blocker);
  return scopeAction(assessment) ?? workAction(run, assessment, blocker);
}

function scopeAction({ scope, approval }: Assessment): NextAction | undefined {
  if (!scope) return undefined;
  const { preparation, contract, planProblem, unmapped } = scope;
  if (preparation && preparation.research.status !== 'current')
    return action('research', `The Research is ${preparation.research.status}.`, 'assignment research');
  if (planProblem || (preparation && !contract.plan))
    return action('plan', planProblem ?? 'There is no plan.', 'assignment planner');
  if (approval !== 'current' || unmapped.length > 0)
    return action(
      'review',
      unmapped[0] ?? `The approval is ${approval}, and only the owner can give it.`,
      'review',
    );
  if (preparation && preparation.design.status !== 'current')
    return action('design', `The Design is ${preparation.design.status}.`, 'assignment designer');
  return undefined;
}

function workAction(
  { dispatch }: ScopedRun,
  { scope, tasks, evidence, review }: Assessment,
  blocker: string,
): NextAction {
  const task = tasks.find(({ ready }) => ready);
  if (task && dispatch?.items[task.id] && dispatch.scope_revision === scope?.revision)
    return {
      ...action(
        'build',
        `${task.id} was queued as ${dispatch.items[task.id]}; \`foundry queue\` shows whether it has landed on ${dispatch.branch}.`,
        'adopt',
      ),
      task_id: task.id,
    };
  if (task)
    return {
      ...action(
        'build',
        `${task.id} is ready: build it, verify, and record it with task-done.`,
        'assignment builder',
      ),
      task_id: task.id,
    };
  if (evidence.status === 'failed' || evidence.status === 'invalid') return action('inspect', blocker);
  if (evidence.status !== 'current')
    return action('verify', `The evidence is ${evidence.status}: ${evidence.reason}.`, 'verify');
  if (review.status === 'blocked') return action('inspect', blocker);
  if (blocker !== '') return action('review_work', `The review is ${review.status}.`, 'assignment reviewer');
  return action('complete', 'Nothing blocks completion.', 'complete');
}
