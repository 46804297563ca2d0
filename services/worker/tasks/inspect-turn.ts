import { HOLDS_FILE } from '#domain/dependencies/exceptions';
import { hasCode } from '#domain/errors';
import { changedGateDefinitions } from '#domain/gates/footprint';
import { changedHookDefinitions } from '#domain/gates/hook-footprint';
import type { TurnFacts } from '#domain/tasks/judgement';
import { parseBlocker, type Verdict } from '#domain/tasks/verdict';
import { BLOCKER_FILE, type TaskWork } from '#domain/tasks/work';
import { addedSuppressions } from '#host/dependencies/committed';
import { withoutSecrets } from '#host/gates/secret-scanner';
import { compareTrees } from '#host/gates/tree-comparison';
import { onTrunk } from '#host/git/trunk';
import { asWork, type Task } from './task';

/** Takes a snapshot of what an agent's turn left, and finds out all that judging it needs. */
export async function inspectTurn(task: Task): Promise<Omit<TurnFacts, 'session'>> {
  const snapshot = await task.workspace.snapshot(task.snapshotMessage);
  const work = asWork(snapshot);
  return {
    work,
    blocker: await readBlocker(task, work.base),
    changedDefinitions: work.changed && !work.unfinished ? await changedDefinitions(task, work) : [],
    trunkArrivals: await onTrunk(task.trunk, snapshot.made),
  };
}

async function readBlocker(task: Task, base: string): Promise<Verdict | undefined> {
  const bytes = await task.workspace.readFile(BLOCKER_FILE).catch((error: unknown) => {
    if (!hasCode(error, 'NOT_FOUND', 'INVALID_ARGUMENT')) throw error;
  });
  if (!bytes) return undefined;
  const committed = await (await task.mirror()).git.readFiles(base, [BLOCKER_FILE]);
  // One that was committed to trunk by mistake is no question from this agent.
  return committed[BLOCKER_FILE]?.equals(bytes)
    ? undefined
    : parseBlocker(await withoutSecrets(task.run.context.redact(bytes.toString())));
}

/** What the work changes of the checks, of an approved scope, of the commit hooks, of what scanners report, or of an agent program that the repository holds and that will review it. */
export async function changedDefinitions(task: Task, work: TaskWork): Promise<string[]> {
  return (await allChangedDefinitions(task, work)).filter((name) => !task.acceptedDefinitions.includes(name));
}

async function allChangedDefinitions(task: Task, work: TaskWork): Promise<string[]> {
  const { gates } = task.settings;
  const { git } = await task.mirror();
  const agent = task.agent ? [{ command: task.agent.command, cwd: '.' }] : [];
  const { before, after, changedPaths } = compareTrees(git, work.base, work.commit);
  const changed = await changedGateDefinitions([...gates, ...agent], before, after, changedPaths);
  const approved = task.terms.guardedFiles;
  if (approved) changed.push(...(await changedPaths()).filter((path) => approved.includes(path)));
  const paths = await changedPaths();
  if (task.request.dependency_update && paths.includes(HOLDS_FILE)) changed.push(HOLDS_FILE);
  for (const path of await addedSuppressions(git, work, paths))
    changed.push(`${path} (it suppresses an advisory)`);
  const { hooks } = task.commitPolicy;
  if (!hooks) return changed;
  const bodies = Object.values(await task.workspace.pinnedHooks()).filter(Boolean);
  const ofHooks = await changedHookDefinitions(hooks, bodies, paths, before, after);
  return [...new Set([...changed, ...ofHooks])];
}

/** The ignored files that the agent's turns left, less those that a later turn added by force. */
export async function ignoredFiles(task: Task): Promise<string[]> {
  const works = task.turns.flatMap(({ work }) => work ?? []);
  const paths = [...new Set(works.flatMap(({ ignored = [] }) => ignored))];
  if (works.length < 2 || paths.length === 0) return paths;
  const last = works.at(-1)?.commit;
  const revisions = paths.map((path) => `${last}:${path.replaceAll('\n', ' ')}`);
  const kept = await (await task.mirror()).git.objectsOf(revisions);
  return paths.filter((_path, index) => kept[index] === undefined);
}
