import { precondition } from '#domain/errors';
import { refuseIf } from '#domain/scoped/assignments';
import { scopeFilesOf } from '#domain/scoped/dispatch';
import type { Dispatch } from '#domain/scoped/run';
import { buildBlockers } from '#domain/scoped/scope';
import { listSome, shortCommit } from '#domain/text';
import { Git } from '#host/git/git';
import { verifyCommit } from '#host/receipts/verify-commit';
import { catchUpHead, mergeIntoFiles } from '#host/scoped/run-branch';
import { change, guarded, OWNER, type ScopedWork, workableScope } from './change';
import type { Workspace } from './observe';
import { recordTasks } from './specialists';
import { type Verifier, verifyWork } from './verify';

/** Brings what the workers built into the checkout, verifies it there, and records those tasks. It needs no daemon, and can be repeated. */
export async function adoptWork(workspace: Workspace, verifier: Verifier) {
  const { built, caveats, notes } = await guarded(workspace, OWNER, (observation) =>
    bringIn(workableScope(observation, OWNER), verifier),
  );
  const verified = await verifyWork(workspace, OWNER, verifier);
  if (!verified.success)
    return { ...verified, adopted: [], message: [...notes, verified.message].join('\n') };
  const outcome = await change(workspace, OWNER, (observation) =>
    recordTasks(workableScope(observation, OWNER), built, caveats),
  );
  return { ...verified, ...outcome, adopted: built, message: [...notes, outcome.message].join('\n') };
}

async function bringIn(work: ScopedWork, { attendant }: Verifier) {
  const { runs, run, scope, assessment } = work;
  const { dispatch } = run;
  if (!dispatch) throw precondition(`${run.id} has not been dispatched; run \`foundry work dispatch\``);
  const { branch } = dispatch;
  if (dispatch.scope_revision !== scope.revision)
    throw precondition(
      `the scope has changed since ${branch} was dispatched; dispatch it again, or take that branch's work by hand`,
    );
  refuseIf(buildBlockers(assessment));
  const git = new Git(runs.root);
  const tip = await git.commitOf(`refs/heads/${branch}`);
  if (tip === undefined)
    throw precondition(`${branch} no longer exists; run \`foundry work dispatch\` again`);
  const verdicts = await verdictsOn(work, dispatch, tip);
  const built = assessment.tasks.map(({ id }) => id).filter((id) => verdicts.has(id));
  if (built.length === 0)
    throw precondition(`no task has landed on ${branch} yet; \`foundry queue\` shows how they stand`);

  const edited = (await git.changedPaths(dispatch.base, tip)).filter((path) =>
    scopeFilesOf(run).includes(path),
  );
  if (edited.length > 0)
    throw precondition(
      `${branch} changes ${listSome(edited)}, which you approved, so nothing was brought in; undo that on the branch`,
    );
  let committed = await git.isAncestor(tip, 'HEAD');
  if (!committed) {
    await mergeIntoFiles(runs.root, { ...dispatch, tip });
    committed = await catchUpHead(attendant, runs.root, { ...dispatch, tip });
  }
  runs.save({ ...run, dispatch: { ...dispatch, adopted: tip } });
  const caveats = new Map(
    built.flatMap((id) => (verdicts.get(id) ? [[id, `${verdicts.get(id)}`] as const] : [])),
  );
  const awaited = assessment.tasks
    .filter(({ id, status }) => status === 'pending' && !verdicts.has(id))
    .map(({ id }) => id);
  const notes = [
    committed
      ? `The checkout has ${branch}, up to ${shortCommit(tip)}.`
      : `The changes of ${branch} are in your files, uncommitted.`,
    ...[...caveats].map(([id, caveat]) => `${id}: ${caveat}`),
    ...(awaited.length > 0 ? [`Not landed yet: ${listSome(awaited, 12)}.`] : []),
  ];
  return { built, caveats, notes };
}

/** Each task that the branch attests, with any reservation of its reviewer. A commit that attests none is somebody's own, and is only checked. */
async function verdictsOn(
  { runs, run }: ScopedWork,
  { base, branch, scope_revision }: Dispatch,
  tip: string,
): Promise<Map<string, string>> {
  const git = new Git(runs.root);
  if (!(await git.isAncestor(base, tip)))
    throw precondition(`${branch} was rewritten; delete it, and run \`foundry work dispatch\` again`);
  const verdicts = new Map<string, string>();
  for (const commit of await git.lines(['rev-list', '--grep=^Foundry-Receipt: ', `${base}..${tip}`])) {
    const { verified, attestation } = await verifyCommit(runs.root, commit);
    const { scoped_task: task, verdict } = attestation;
    if (task?.run !== run.id || task.revision !== scope_revision) continue;
    if (!verified)
      throw precondition(
        `${shortCommit(commit)} on ${branch} is not what was checked; see \`foundry attest verify ${shortCommit(commit)}\``,
      );
    verdicts.set(
      task.task,
      verdict === 'complete'
        ? ''
        : `its reviewer saw gaps, which \`git show -s ${shortCommit(commit)}\` lists`,
    );
  }
  return verdicts;
}
