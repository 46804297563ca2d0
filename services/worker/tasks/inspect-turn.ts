import { hasCode } from '#domain/errors';
import { payloadsOf } from '#domain/events/catalogue';
import { changedGateDefinitions } from '#domain/gates/footprint';
import { changedHookDefinitions } from '#domain/gates/hook-footprint';
import { snapshotMessage } from '#domain/tasks/commit-message';
import type { TurnFacts } from '#domain/tasks/judgement';
import { parseTaskRequest } from '#domain/tasks/request';
import { parseBlocker, type Verdict } from '#domain/tasks/verdict';
import { BLOCKER_FILE, type TaskWork } from '#domain/tasks/work';
import { compareTrees } from '#host/gates/tree-comparison';
import { onTrunk } from '#host/git/trunk';
import type { Run } from '../engine/run';
import { asWork, commitPolicyOf, mirrorOf, taskWorkspace, trunkOfRun } from './run-workspace';

/** Takes a snapshot of what an agent's turn left, and finds out all that judging it needs. */
export async function inspectTurn(run: Run): Promise<Omit<TurnFacts, 'session'>> {
  const snapshot = await taskWorkspace(run).snapshot(snapshotMessage(run.item.objective));
  const work = asWork(snapshot);
  return {
    work,
    blocker: await readBlocker(run, work.base),
    changedDefinitions: work.changed && !work.unfinished ? await changedDefinitions(run, work) : [],
    trunkArrivals: await onTrunk(trunkOfRun(run), snapshot.made),
  };
}

async function readBlocker(run: Run, base: string): Promise<Verdict | undefined> {
  const bytes = await taskWorkspace(run)
    .readFile(BLOCKER_FILE)
    .catch((error: unknown) => {
      if (!hasCode(error, 'NOT_FOUND', 'INVALID_ARGUMENT')) throw error;
    });
  if (!bytes) return undefined;
  const committed = await (await mirrorOf(run)).git.readFiles(base, [BLOCKER_FILE]);
  // One that was committed to trunk by mistake is no question from this agent.
  return committed[BLOCKER_FILE]?.equals(bytes)
    ? undefined
    : parseBlocker(run.context.redact(bytes.toString()));
}

/** What the work changes of the checks, of an approved scope, of the commit hooks, or of an agent program that the repository holds and that will review it. */
export async function changedDefinitions(run: Run, work: TaskWork): Promise<string[]> {
  const { gates } = run.latest('gate_resolution_completed');
  const { git } = await mirrorOf(run);
  const agent = { command: run.latest('agent_resolved').command, cwd: '.' };
  const { before, after, changedPaths } = compareTrees(git, work.base, work.commit);
  const changed = await changedGateDefinitions([...gates, agent], before, after, changedPaths);
  const approved = parseTaskRequest(run.root.payload).scoped_task?.approved_files;
  if (approved) changed.push(...(await changedPaths()).filter((path) => approved.includes(path)));
  const { hooks } = commitPolicyOf(run);
  if (!hooks) return changed;
  const bodies = Object.values(await taskWorkspace(run).pinnedHooks()).filter(Boolean);
  const ofHooks = await changedHookDefinitions(hooks, bodies, await changedPaths(), before, after);
  return [...new Set([...changed, ...ofHooks])];
}

/** The ignored files that the agent's turns left, less those that a later turn added by force. */
export async function ignoredFiles(run: Run): Promise<string[]> {
  const works = payloadsOf(run.journal.history.events, 'execution_completed').flatMap(
    ({ work }) => work ?? [],
  );
  const paths = [...new Set(works.flatMap(({ ignored = [] }) => ignored))];
  if (works.length < 2 || paths.length === 0) return paths;
  const last = works.at(-1)?.commit;
  const revisions = paths.map((path) => `${last}:${path.replaceAll('\n', ' ')}`);
  const kept = await (await mirrorOf(run)).git.objectsOf(revisions);
  return paths.filter((_path, index) => kept[index] === undefined);
}
