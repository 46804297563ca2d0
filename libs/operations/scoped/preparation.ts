import { precondition } from '#domain/errors';
import { type Artifact, bindingOf } from '#domain/scoped/artifacts';
import { planOf, refuseIf, requirePreparation } from '#domain/scoped/assignments';
import { type ArtifactName, criterionIds } from '#domain/scoped/contract';
import { parseDesign } from '#domain/scoped/preparation/design';
import { parseResearch } from '#domain/scoped/preparation/research';
import { captureOf, parseSelection, unavailableAmong } from '#domain/scoped/preparation/sources';
import { designBlockers } from '#domain/scoped/scope';
import { timestamp } from '#domain/time';
import { readSources } from '#host/scoped/preparation/capture';
import { type EvidenceFile, readComponentSources, readImages } from '#host/scoped/preparation/evidence-files';
import { INTERNET } from '#host/scoped/preparation/https-reader';
import { type ContractEdit, editContract } from '#stores/scoped/contract-file';
import { type Caller, change, guarded, type ScopedWork, workableScope } from './change';
import type { Observation, Workspace } from './observe';

function preparing(observation: Observation, caller: Caller): ScopedWork {
  const work = workableScope(observation, caller);
  requirePreparation(work.scope);
  return work;
}

interface Submission extends Pick<Artifact<unknown>, 'report' | 'plan_approval'> {
  files?: readonly EvidenceFile[];
  /** What it makes obsolete in the contract. */
  removes?: ContractEdit[];
}

/** The contract is written last, and nothing counts until it names the artifact. */
function accept(
  { runs, run, scope, contractFile }: ScopedWork,
  name: ArtifactName,
  { files = [], removes = [], ...content }: Submission,
): void {
  const ref = runs.saveArtifact('preparation', name, {
    version: 1,
    run_id: run.id,
    recorded_at: timestamp(Date.now()),
    binding: bindingOf(name, scope.specSha256, scope.contract, scope.roles),
    files: files.map(({ original, bytes }) => runs.freeze(run.id, 'preparation', original, bytes)),
    ...content,
  });
  editContract(runs.root, contractFile, [[['preparation', name], ref], ...removes]);
}

/** The guard is let go while the sources are read, so the snapshot is checked before and after. */
export async function captureSources(
  workspace: Workspace,
  caller: Caller,
  selection: unknown,
  signal?: AbortSignal,
) {
  await guarded(workspace, caller, (observation) => preparing(observation, caller));
  const read = await readSources(workspace.root, parseSelection(selection), INTERNET, signal);
  if (signal?.aborted)
    throw precondition('the capture was cancelled, and nothing was accepted; capture again');
  const sources = read.map(({ source }) => source);
  const report = captureOf(sources);
  const failures = unavailableAmong(sources);
  const outcome = await change(workspace, caller, (observation) => {
    accept(preparing(observation, caller), 'sources', {
      report,
      files: read.flatMap(({ source, bytes }) => (bytes ? { original: source.id, bytes } : [])),
    });
    return [
      `Captured ${sources.length - failures.length} of ${sources.length}. The research assignment now has the excerpts.`,
      ...failures,
    ].join('\n');
  });
  return { ...outcome, sources };
}

export const recordResearch = (workspace: Workspace, caller: Caller, value: unknown) =>
  change(workspace, caller, (observation) => {
    const work = preparing(observation, caller);
    const { status } = work.scope.preparation?.sources ?? {};
    const capture = work.facts.artifacts.sources.value;
    if (!capture || status !== 'current')
      throw precondition(`the capture of sources is ${status}; run \`foundry work capture-sources\` first`);
    accept(work, 'research', {
      report: parseResearch(value, capture.report),
      removes: [[['plan']], [['preparation', 'design']]],
    });
    return `Saved the Research${work.scope.contract.plan ? ', which removed the earlier plan and any Design' : ''}.`;
  });

function designing(observation: Observation, caller: Caller, value: unknown) {
  const work = preparing(observation, caller);
  refuseIf(designBlockers(work.facts, work.assessment));
  return { work, report: parseDesign(value, criterionIds(work.scope.contract), planOf(work.scope)) };
}

/** Decoding can outlast the patience of those who wait for the guard, so that is let go here too. */
export async function recordDesign(workspace: Workspace, caller: Caller, value: unknown) {
  const { preview } = await guarded(
    workspace,
    caller,
    (observation) => designing(observation, caller, value).report,
  );
  const files = preview
    ? [
        ...readComponentSources(workspace.root, preview),
        ...(await readImages(workspace.root, preview.screenshots)),
      ]
    : [];
  return change(workspace, caller, (observation) => {
    const { work, report } = designing(observation, caller, value);
    const { approval } = work.facts;
    accept(work, 'design', {
      report,
      files,
      plan_approval:
        approval.status === 'ok' ? { revision: approval.value.revision, sha256: approval.sha256 } : undefined,
    });
    return 'Saved the Design. That changed the scope, so its owner must review and approve it again.';
  });
}
