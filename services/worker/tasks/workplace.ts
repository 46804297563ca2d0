import { join } from 'node:path';
import { GATE_FILES } from '#domain/gates/definitions';
import { changedGateDefinitions } from '#domain/gates/footprint';
import { snapshotMessage } from '#domain/tasks/commit-message';
import { type TaskWork, worktreeNames } from '#domain/tasks/work';
import { runSetup, type SetupFailure } from '#host/gates/setup';
import { Repository } from '#host/git/repository';
import { snapshot } from '#host/git/snapshot';
import { trunkRef } from '#host/git/trunk';
import { Worktree } from '#host/git/worktree';
import type { BlockScope } from '../engine/block';
import type { Run } from '../engine/run';

export function repositoryOf(run: Run): Repository {
  return new Repository(
    run.latest('gate_resolution_completed').trunk.path,
    run.context.home.locks,
    run.fence,
  );
}

export function worktreePlace({ context, root }: Run): { path: string; branch: string } {
  const { folder, branch } = worktreeNames(root.project, root.id, root.source);
  return { path: join(context.home.worktrees, folder), branch };
}

export function taskWorktree(run: Run): Worktree {
  const { path, branch } = worktreePlace(run);
  return new Worktree(path, branch, run.fence);
}

export function setUp(
  scope: BlockScope,
  name: string,
  worktree: Worktree,
  commit: string,
): Promise<SetupFailure | undefined> {
  const { setup, timeout_secs } = scope.run.latest('gate_resolution_completed');
  return runSetup(scope, { name, worktree, commit, commands: setup, deadlineMs: timeout_secs * 1000 });
}

export function snapshotWork(run: Run): Promise<TaskWork> {
  const { trunk, trunk_commit } = run.latest('gate_resolution_completed');
  const message = snapshotMessage(run.item.objective);
  return snapshot(taskWorktree(run), { trunkCommit: trunk_commit, trunkRefs: [trunkRef(trunk)], message });
}

/** What the work changes of the checks, or of an agent program that the repository holds and that will review it. */
export function changedDefinitions(run: Run, work: TaskWork): Promise<string[]> {
  const { gates } = run.latest('gate_resolution_completed');
  const { git } = repositoryOf(run);
  const readerOf = (commit: string) => {
    const gateFiles = git.readTexts(commit, GATE_FILES);
    const texts = new Map(GATE_FILES.map((path) => [path, gateFiles.then((files) => files[path])]));
    // They are awaited one at a time, and a failure is reported by the first.
    for (const text of texts.values()) text.catch(() => {});
    return (path: string) => {
      const text = texts.get(path) ?? git.readTexts(commit, [path]).then((files) => files[path]);
      texts.set(path, text);
      return text;
    };
  };
  const agent = { command: run.latest('agent_resolved').command, cwd: '.' };
  return changedGateDefinitions([...gates, agent], readerOf(work.base), readerOf(work.commit));
}
