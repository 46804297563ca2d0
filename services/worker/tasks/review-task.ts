import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { REVIEWER } from '#domain/agents/provider';
import { briefOf } from '#domain/tasks/brief';
import {
  type Judgement,
  judgeDefinitions,
  judgeRedGates,
  judgeWork,
  runnerError,
} from '#domain/tasks/judgement';
import { INLINE_DIFF_LIMIT_BYTES, reviewPrompt } from '#domain/tasks/prompts';
import { needsNoAuthor, parseTaskRequest } from '#domain/tasks/request';
import { explainVerdict, mayLand, parseVerdict, readsFilesAfter } from '#domain/tasks/verdict';
import type { TaskWork } from '#domain/tasks/work';
import { truncate } from '#domain/text';
import type { Worktree } from '#host/git/worktree';
import { Stopped } from '#host/processes/supervision';
import { sizeOf } from '#stores/files/atomic';
import { agentTurn } from '../agents/agent-turn';
import type { Block, BlockScope } from '../engine/block';
import { endedByError, reviewed } from './endings';
import { deservesRepair } from './verify-gates';
import { changedDefinitions, commitPolicyOf, taskWorktree } from './workplace';

interface Review {
  verdict: Judgement;
  answer?: string;
}

export const reviewTask: Block = {
  name: 'Review Task',
  kind: 'mutator',
  consumes: ['gate_verification_completed'],
  accepts: (trigger, run) =>
    trigger.event_type === 'gate_verification_completed' && !deservesRepair(trigger.payload, run),
  simulate: ({ run }) => [reviewed(run, { verdict: 'complete' })],

  async execute(scope) {
    const { verdict, answer = '' } = await review(scope);
    const text = truncate(answer, 32_768);
    return {
      success: mayLand(verdict),
      summary: verdict.verdict === 'complete' ? 'complete' : `${verdict.verdict}: ${explainVerdict(verdict)}`,
      raw_output: text || undefined,
      events: [reviewed(scope.run, verdict, text)],
    };
  },

  afterError: endedByError,
};

async function review(scope: BlockScope): Promise<Review> {
  const { run } = scope;
  const verification = run.latest('gate_verification_completed');
  const { required_passed, results, work } = verification;
  if (!required_passed || !work) return { verdict: judgeRedGates(verification, run.item.follows_up) };
  const fixed = work.tree !== run.latest('execution_completed').work?.tree;
  // A hook or a fix command may have done what an agent may not, or undone all that it did.
  const objection = fixed
    ? (judgeDefinitions(await changedDefinitions(run, work)) ?? judgeWork(work))
    : undefined;
  if (objection) return { verdict: objection };
  if (needsNoAuthor(run.root.payload)) return { verdict: { verdict: 'complete' } };

  const worktree = taskWorktree(run);
  let unreadable: string | undefined;
  for (const name of ['reviewer', 'reviewer-again']) {
    const diff = await scope.step(`${name}-diff`, () => diffFor(worktree, work, scope.sessionFolder('diff')));
    const prompt = reviewPrompt({
      objective: briefOf(parseTaskRequest(run.root.payload)),
      results,
      diff,
      unreadable,
    });
    const { answer, failure } = await agentTurn(scope, { ...REVIEWER, name, prompt, git: worktree.git });
    const verdict = failure ? undefined : parseVerdict(answer);
    // Whatever the reviewer wrote is thrown away.
    const { trunk } = run.latest('gate_resolution_completed');
    const hooks = commitPolicyOf(run).hooks !== undefined;
    const filesMatter = readsFilesAfter(verdict, { push: trunk.push, hooks });
    await scope.step(`${name}-restore`, async () => {
      if ('path' in diff) await worktree.remove([diff.path]);
      if (filesMatter || worktree.branchTip() !== work.commit) await worktree.restore(work.commit);
    });
    if (failure?.kind === 'stopped') throw new Stopped();
    if (failure)
      return { verdict: runnerError('review_failed', `the review failed: ${failure.message}`), answer };
    if (verdict) return { verdict, answer };
    unreadable = answer;
  }
  return {
    verdict: runnerError('review_unreadable', 'the reviewer gave no readable verdict, twice'),
    answer: unreadable,
  };
}

/** A large diff goes into the worktree, the one place that a read-only agent may read. */
async function diffFor(
  worktree: Worktree,
  work: TaskWork,
  scratch: string,
): Promise<{ text: string } | { path: string }> {
  mkdirSync(scratch, { recursive: true });
  const file = join(scratch, 'change.diff');
  await worktree.git.run([
    'diff-tree',
    '--patch-with-stat',
    '--find-renames',
    `--output=${file}`,
    work.base,
    work.commit,
  ]);
  if (sizeOf(file) <= INLINE_DIFF_LIMIT_BYTES) return { text: readFileSync(file, 'utf8') };
  return { path: await worktree.showToAgent(file, 'review.diff') };
}
