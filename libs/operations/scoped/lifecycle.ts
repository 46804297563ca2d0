import { isAbsolute, posix, relative } from 'node:path';
import { invalid, precondition } from '#domain/errors';
import { completionBlockers, statusBlockers } from '#domain/scoped/assess';
import { refuseIf } from '#domain/scoped/assignments';
import { workContext } from '#domain/scoped/context';
import { handoffDocument } from '#domain/scoped/documents';
import { projectPath } from '#domain/scoped/paths';
import { newRunId, type ScopedRun } from '#domain/scoped/run';
import { timestamp } from '#domain/time';
import { formatStore } from '#stores/files/json-store';
import { lockHolder, withLock } from '#stores/files/lock';
import { RunStore } from '#stores/scoped/run-store';
import { requireWorkspace, withGuard } from '#stores/scoped/workspace';
import { type ActiveRun, activeRun, type Caller, change, guarded, outcomeOf } from './change';
import type { Workspace } from './observe';
import { loadContract, loadGates, loadSpec } from './scope-facts';

export interface StartRequest {
  slug: string;
  spec: string;
  contract?: string;
}

export function startWork(workspace: Workspace, caller: Caller, request: StartRequest) {
  const { root } = workspace;
  const inProject = (what: string, path: string) =>
    projectPath(what, isAbsolute(path) && path.startsWith(`${root}/`) ? relative(root, path) : path);
  return change(workspace, caller, ({ runs, observed }) => {
    if (observed && observed.facts.run.status !== 'completed')
      throw precondition(
        `${observed.facts.run.id} is still under way; complete it, or have its owner run \`foundry work abandon\``,
      );
    if (caller.via === 'mcp' && request.contract === undefined)
      throw invalid('an agent can start only work that has a contract; write one, and give its path');
    const id = newRunId(request.slug, runs.ids().at(-1));
    const spec = inProject('the specification', request.spec);
    const contract = request.contract === undefined ? undefined : inProject('the contract', request.contract);
    if (spec === contract) throw invalid('the specification and the contract are one file; give two');
    for (const loaded of [
      loadSpec(root, spec),
      loadGates(root),
      ...(contract ? [loadContract(root, contract)] : []),
    ])
      if (loaded.status !== 'ok') throw invalid(loaded.problem);
    const now = timestamp(Date.now());
    runs.create(
      {
        version: 1,
        id,
        slug: request.slug,
        status: 'building',
        spec,
        contract,
        started_at: now,
        updated_at: now,
        task_records: [],
        reviews: [],
      },
      contract === undefined ? undefined : { version: 1, run_id: id, spec, contract },
    );
    return `Started ${id}.`;
  });
}

/** A verification that is under way sees this, and stops its check. */
export const pauseWork = (workspace: Workspace, caller: Caller) =>
  change(workspace, caller, (observation) => {
    const { runs, run, assessment } = activeRun(observation, caller);
    if (assessment.interrupted) refuseIf(statusBlockers(run, true));
    if (run.status !== 'paused') runs.save({ ...run, status: 'paused', attempt: undefined });
    return `${run.id} is paused.`;
  });

export const resumeWork = (workspace: Workspace, caller: Caller) =>
  change(workspace, caller, (observation) => {
    const { runs, run, assessment } = activeRun(observation, caller);
    if (assessment.interrupted) refuseIf(statusBlockers(run, true));
    if (run.status !== 'paused') return `${run.id} is not paused.`;
    runs.save({ ...run, status: assessment.evidence.status === 'current' ? 'verified' : 'building' });
    return `Resumed ${run.id}.`;
  });

export const recoverWork = (workspace: Workspace, caller: Caller) =>
  change(workspace, caller, (observation) => {
    const { runs, run, facts, assessment } = activeRun(observation, caller);
    if (facts.busy)
      throw precondition(
        `${run.id} is in the hands of ${lockHolder(runs.activityLock(run.id))}; wait, or run \`foundry work pause\``,
      );
    if (!assessment.interrupted) return `${run.id} was not interrupted.`;
    runs.save({ ...run, status: run.status === 'completing' ? 'verified' : 'building', attempt: undefined });
    return `Recovered ${run.id}. It was ${run.status}, which counts for nothing.`;
  });

/** Validates everything again. Being blocked is an answer, not an error. */
export async function completeWork(workspace: Workspace, caller: Caller) {
  const { blockers, handoff } = await guarded(workspace, caller, async (observation) => {
    const active = activeRun(observation, caller);
    const blockers = completionBlockers(active.run, active.assessment);
    return { blockers, handoff: blockers.length === 0 ? await handOff(active) : null };
  });
  const message = handoff ? `Completed. The handoff is ${handoff}` : `Not completed: ${blockers[0]}`;
  return { success: handoff !== null, handoff, blockers, ...(await outcomeOf(workspace, message)) };
}

async function handOff({ runs, run, facts, assessment }: ActiveRun): Promise<string> {
  const completion = {
    completed_at: timestamp(Date.now()),
    handoff: runs.pathOf(run.id, 'handoff.md'),
    record: runs.pathOf(run.id, 'handoff.json'),
  };
  const completed: ScopedRun = { ...run, status: 'completed', completion };
  const { snapshot_revision: _snapshot, ...context } = workContext(runs.root, facts.fingerprint, {
    facts: { ...facts, run: completed },
    assessment,
  });
  const { sources, research, design } = facts.artifacts;
  const record = {
    version: 1,
    context,
    receipt: facts.receipt.value,
    sources: sources.value,
    research: research.value,
    design: design.value,
    review: facts.review.value,
  };
  return withLock(runs.activityLock(run.id), () => {
    runs.save({ ...run, status: 'completing' });
    runs.write(completion.record, formatStore(record));
    runs.write(
      completion.handoff,
      handoffDocument({ facts, assessment }, completion.completed_at, (path) =>
        posix.relative(runs.pathOf(run.id), path),
      ),
    );
    runs.save(completed);
    return completion.handoff;
  });
}

/** The way out of a run that cannot or should not be finished. Its folder stays, and the project's files are not touched. */
export async function abandonWork({ root }: Workspace): Promise<{ message: string; run_id: string }> {
  requireWorkspace(root);
  const runs = new RunStore(root);
  return withGuard(root, () => {
    const id = runs.ids().findLast((each) => !runs.isAbandoned(each));
    if (id === undefined || runs.load(id).value?.status === 'completed')
      throw precondition('no scoped change is under way, so there is none to abandon');
    if (lockHolder(runs.activityLock(id)) !== undefined)
      throw precondition(`${id} is being verified; run \`foundry work pause\` first`);
    runs.abandon(id);
    return { message: `Abandoned ${id}. Its records stay in ${runs.pathOf(id)}.`, run_id: id };
  });
}

/** Saved progress alone: it looks at no file of the project. */
export function workStatus({ root }: Workspace) {
  requireWorkspace(root);
  const runs = new RunStore(root);
  const history = runs.ids().map((id) => ({ id, run: runs.load(id).value, abandoned: runs.isAbandoned(id) }));
  return {
    active_run: runs.active() ?? null,
    last_completed_run: history.findLast(({ run }) => run?.status === 'completed')?.run ?? null,
    runs: history.map(({ id, run, abandoned }) => ({
      id,
      status: abandoned ? 'abandoned' : (run?.status ?? 'unreadable'),
      updated_at: run?.updated_at ?? null,
    })),
  };
}
