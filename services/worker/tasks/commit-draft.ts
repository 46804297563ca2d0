import { payloadsOf } from '#domain/events/catalogue';
import { SNAPSHOT_PREFIX } from '#domain/tasks/commit-message';
import type { TaskWork } from '#domain/tasks/work';
import type { Run } from '../engine/run';
import { commitPolicyOf, mirrorOf } from './run-workspace';

/** All that the landed commit's message is made from, but for the verdict and the attestation. */
export async function commitDraft(run: Run, work: TaskWork) {
  const subjects = await (await mirrorOf(run)).git.list([
    'log',
    '-z',
    '--reverse',
    '--no-merges',
    '--no-show-signature',
    '--max-count=50',
    '--format=%s',
    `${work.base}..${work.commit}`,
  ]);
  const agentCommits = subjects.filter((subject) => !subject.startsWith(SNAPSHOT_PREFIX));
  const turns = payloadsOf(run.journal.history.events, 'execution_completed');
  return {
    objective: run.item.objective,
    item: run.item.id,
    proposed: turns.findLast(({ subject }) => subject)?.subject ?? (await soleCommit(run, agentCommits)),
    template: run.latest('gate_resolution_completed').commit_template,
    policy: commitPolicyOf(run),
    agentCommits,
  };
}

/** The subject of the agent's only commit, if its last turn left nothing beside it. */
async function soleCommit(run: Run, agentCommits: readonly string[]): Promise<string | undefined> {
  const { work } = run.latest('execution_completed');
  if (agentCommits.length !== 1 || !work) return undefined;
  const count = await (await mirrorOf(run)).git.run([
    'rev-list',
    '--count',
    `${work.base}..${work.commit}`,
    '--',
  ]);
  return count === '1' ? agentCommits[0] : undefined;
}
