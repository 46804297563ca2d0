import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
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
import { parseVerdict } from '#domain/tasks/review-answer';
import { explainVerdict, mayLand, readsFilesAfter } from '#domain/tasks/verdict';
import { STATE_DIR, type TaskWork } from '#domain/tasks/work';
import { truncate } from '#domain/text';
import { Stopped } from '#host/processes/supervision';
import { sizeOf } from '#stores/files/atomic';
import { IGNORE_EVERYTHING } from '#stores/scoped/private-state';
import { agentTurn } from '../agents/agent-turn';
import type { Block, BlockScope } from '../engine/block';
import { endedByError, reviewed } from './endings';
import { changedDefinitions, ignoredFiles } from './inspect-turn';
import { commitPolicyOf, mirrorOf, taskWorkspace } from './run-workspace';
import { deservesRepair } from './verify-gates';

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

  const workspace = taskWorkspace(run);
  let unreadable: string | undefined;
  for (const name of ['reviewer', 'reviewer-again']) {
    const diff = await scope.step(`${name}-diff`, () => diffFor(scope, work));
    const prompt = reviewPrompt({
      objective: briefOf(parseTaskRequest(run.root.payload)),
      results,
      diff,
      ignored: await ignoredFiles(run),
      unreadable,
    });
    const { answer, failure } = await agentTurn(scope, { ...REVIEWER, name, prompt, workspace });
    const verdict = failure ? undefined : parseVerdict(answer);
    // Whatever the reviewer wrote is thrown away.
    const filesMatter = readsFilesAfter(verdict, commitPolicyOf(run).hooks !== undefined);
    await scope.step(`${name}-restore`, async () => {
      if ('path' in diff) await workspace.remove(diff.path);
      if (filesMatter) await workspace.restore(work.commit);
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

/** A large diff goes into the workspace, the one place that a read-only agent may read. */
async function diffFor(scope: BlockScope, work: TaskWork): Promise<{ text: string } | { path: string }> {
  const scratch = scope.sessionFolder('diff');
  mkdirSync(scratch, { recursive: true });
  const [file, ignoreAll] = [join(scratch, 'change.diff'), join(scratch, 'gitignore')];
  const { git } = await mirrorOf(scope.run);
  await git.run([
    'diff-tree',
    '--patch-with-stat',
    '--find-renames',
    `--output=${file}`,
    work.base,
    work.commit,
  ]);
  if (sizeOf(file) <= INLINE_DIFF_LIMIT_BYTES) return { text: readFileSync(file, 'utf8') };
  const [workspace, path] = [taskWorkspace(scope.run), `${STATE_DIR}/review.diff`];
  writeFileSync(ignoreAll, IGNORE_EVERYTHING);
  await workspace.putFile(`${STATE_DIR}/.gitignore`, ignoreAll);
  await workspace.putFile(path, file);
  return { path };
}
