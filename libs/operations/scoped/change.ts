import { hasCode, invalid, messageOf, precondition } from '#domain/errors';
import { statusBlockers } from '#domain/scoped/assess';
import { refuseIf } from '#domain/scoped/assignments';
import type { Observed, WorkContext } from '#domain/scoped/context';
import type { FileRef } from '#domain/scoped/paths';
import type { ScopedRun } from '#domain/scoped/run';
import type { Scope } from '#domain/scoped/scope';
import { cannotSave } from '#stores/files/json-store';
import type { RunStore } from '#stores/scoped/run-store';
import { requireWorkspace, withGuard } from '#stores/scoped/workspace';
import { type Observation, observe, type Workspace } from './observe';

/** Who asks for a change, and what they had seen. */
export interface Caller {
  via: 'cli' | 'mcp';
  snapshot?: string;
  /** The managed session that acts. */
  session?: string;
}

/** The owner, at a terminal. */
export const OWNER: Caller = { via: 'cli' };

/** What every change answers with. The context is read anew, so its snapshot serves the next change. */
export interface Outcome {
  message: string;
  snapshot_revision: string;
  context: WorkContext;
}

export interface ActiveRun extends Observed {
  runs: RunStore;
  run: ScopedRun;
}

export interface ScopedWork extends ActiveRun {
  scope: Scope;
  contractFile: FileRef;
}

export function checkSnapshot({ via, snapshot }: Caller, { context }: Observation): void {
  if (snapshot === undefined && via === 'mcp')
    throw invalid('snapshot_revision is missing; take it from foundry_context');
  if (snapshot === undefined || snapshot.trim() === context.snapshot_revision) return;
  const read = via === 'mcp' ? 'foundry_context' : '`foundry work context --json`';
  throw precondition(
    `the snapshot is stale, so nothing changed; write your files first, and then take a fresh snapshot_revision from ${read}`,
  );
}

export function activeRun({ runs, observed }: Observation, { via }: Caller): ActiveRun {
  if (!observed || observed.facts.run.status === 'completed')
    throw precondition('no scoped change is under way; begin one with `foundry work start`');
  if (via === 'mcp' && observed.assessment.approval === 'not_recorded')
    throw precondition(
      `${observed.facts.run.id} has no contract, so only its owner can change it; use \`foundry work\` in a terminal`,
    );
  return { ...observed, runs, run: observed.facts.run };
}

/** Refuses a run with no contract, or whose scope cannot be read. */
export function withScope(active: ActiveRun): ScopedWork {
  const { run, facts, assessment } = active;
  if (assessment.approval === 'not_recorded')
    throw precondition(
      `${run.id} was started without a contract, and cannot get one; finish it, and start the next with --contract`,
    );
  refuseIf(assessment.faults);
  if (!assessment.scope || run.contract === undefined || facts.contract.status !== 'ok')
    throw new Error('a scope with no fault could not be read');
  return {
    ...active,
    scope: assessment.scope,
    contractFile: { path: run.contract, sha256: facts.contract.sha256 },
  };
}

/** The active run's scope, if the run takes work at the moment. */
export function workableScope(observation: Observation, caller: Caller): ScopedWork {
  const active = activeRun(observation, caller);
  refuseIf(statusBlockers(active.run, active.assessment.interrupted));
  return withScope(active);
}

/** Runs `action` under the guard, on the work as it stands then, unless the caller's snapshot is stale. */
export async function guarded<T>(
  workspace: Workspace,
  caller: Caller,
  action: (observation: Observation) => T | Promise<T>,
): Promise<T> {
  requireWorkspace(workspace.root);
  try {
    return await withGuard(workspace.root, async () => {
      const observation = await observe(workspace);
      checkSnapshot(caller, observation);
      return action(observation);
    });
  } catch (error) {
    if (!hasCode(error, 'ENOSPC', 'EDQUOT', 'EROFS', 'EACCES')) throw error;
    throw precondition(cannotSave(`the work in ${workspace.root}`)(messageOf(error)));
  }
}

export async function outcomeOf(workspace: Workspace, message: string): Promise<Outcome> {
  const { context } = await observe(workspace);
  return { message, snapshot_revision: context.snapshot_revision, context };
}

/** A guarded change, whose `action` says what it did. */
export const change = async (
  workspace: Workspace,
  caller: Caller,
  action: (observation: Observation) => string | Promise<string>,
) => outcomeOf(workspace, await guarded(workspace, caller, action));
