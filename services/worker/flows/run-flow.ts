import type { KnownEvent } from '#domain/events/catalogue';
import type { FlowAttestation } from '#domain/flows/attestation';
import type { FlowRun } from '#domain/flows/request';
import { briefOf } from '#domain/tasks/brief';
import { type Judgement, judgeTurn, runnerError } from '#domain/tasks/judgement';
import { needsNoAuthor, parseTaskRequest } from '#domain/tasks/request';
import { explainVerdict } from '#domain/tasks/verdict';
import { listSome } from '#domain/text';
import { sealBranch } from '#host/flows/attest-branch';
import type { Site } from '#operations/flows/site';
import { extract } from '#operations/graph/extraction';
import { openGraph } from '#operations/graph/open';
import type { Block, BlockScope } from '../engine/block';
import { endedByError, reviewed } from '../tasks/endings';
import { inspectTurn } from '../tasks/inspect-turn';
import { mirrorOf, namesOf, repositoryOf } from '../tasks/run-workspace';
import { followedBy, openSite, type WorkerSite } from './flow-site';
import { takeThrough } from './take-through';

interface Made {
  verdict?: Judgement;
  flow?: FlowAttestation;
}

/** Stands in the place of a task's agent, for a flow or a refresh of the graph. What it makes is checked and landed like any task's work. */
export const runFlow: Block = {
  name: 'Run Flow',
  kind: 'mutator',
  consumes: ['task_run_started'],
  accepts: (_trigger, run) => needsNoAuthor(run.root.payload),
  simulate: () => [{ event_type: 'execution_completed', payload: { success: true, retry_count: 0 } }],

  async execute(scope) {
    const { run } = scope;
    const made = await make(scope);
    const facts = await scope.step('inspect', () => inspectTurn(run));
    const judged = judgeTurn({ ...facts, session: {} });
    const verdict = facts.trunkArrivals.length > 0 ? judged : (made.verdict ?? judged);
    const completed: KnownEvent = {
      event_type: 'execution_completed',
      payload: {
        success: !verdict,
        retry_count: 0,
        work: facts.work,
        flow: made.flow,
        concluded: verdict && true,
      },
    };
    const cycles = made.flow?.governance.cycles.map(({ cycle }) => cycle);
    const upToDate = !cycles && verdict?.failure_kind === 'no_changes';
    return {
      success: !verdict || upToDate,
      summary: upToDate
        ? 'the graph is up to date'
        : verdict
          ? explainVerdict(verdict)
          : cycles
            ? `done: ${listSome(cycles)}`
            : 'the graph is refreshed',
      events: verdict ? [completed, reviewed(run, verdict)] : [completed],
    };
  },

  afterError: endedByError,
};

/** However it ends, the workspace gets all that was made, to be checked or preserved. */
async function make(scope: BlockScope): Promise<Made> {
  const site = await openSite(scope);
  const { flow_run: flow, graph_refresh } = parseTaskRequest(scope.run.root.payload);
  return followedBy(
    () =>
      flow
        ? runCycles(scope, site, flow)
        : scope.step('refresh', () => refresh(site, graph_refresh?.extractors)),
    () => scope.step('handed-out', () => site.checkout.handOut()),
  );
}

async function runCycles(scope: BlockScope, site: WorkerSite, flow: FlowRun): Promise<Made> {
  const { run } = scope;
  const {
    base,
    checkout: { git },
  } = site;
  const { prompt, owner_notes = [] } = parseTaskRequest(run.root.payload);
  const goal = briefOf({ prompt, owner_notes });
  const verdict = await scope.step('cycles', () =>
    takeThrough(scope, site, flow, { goal, base, hasNotes: owner_notes.length > 0 }),
  );
  if (verdict) return { verdict };
  const { archive, attestation } = await scope.step('seal', async () =>
    sealBranch(git, namesOf(run).branch, base, await git.run(['rev-parse', 'HEAD'])),
  );
  if (attestation.other_changes.length > 0)
    return {
      verdict: runnerError('flow_violation', `no cycle has appraised ${listSome(attestation.other_changes)}`),
    };
  await scope.step('archive', async () => {
    const [repository, mirror] = [repositoryOf(run), await mirrorOf(run)];
    await mirror.catchUp(repository.git.folder, [archive.tip_sha]);
    await mirror.send(archive.tip_sha, repository.git);
    await repository.setBranch(archive.name, archive.tip_sha);
    await git.run(['reset', '--quiet', '--hard', archive.tip_sha]);
  });
  return { flow: attestation };
}

async function refresh(site: Site, names: string[] | undefined): Promise<Made> {
  const { failure } = await extract(
    site,
    names?.length ? names : [...openGraph(site.root).config.extractors.keys()],
    'refresh',
  );
  return {
    verdict:
      failure &&
      runnerError('extractor_failed', [failure.failedExtractor, failure.reason].filter(Boolean).join(': ')),
  };
}
