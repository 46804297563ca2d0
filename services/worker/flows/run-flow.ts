import type { KnownEvent } from '#domain/events/catalogue';
import type { FlowAttestation } from '#domain/flows/attestation';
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
import { inspectTurn } from '../tasks/execute-task';
import { taskWorktree, worktreePlace } from '../tasks/workplace';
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

async function make(scope: BlockScope): Promise<Made> {
  const { run } = scope;
  const request = parseTaskRequest(run.root.payload);
  const worktree = taskWorktree(run);
  const { git } = worktree;
  const [leftovers, supplies] = [worktree.leftovers(), worktree.supplies()];
  const site: Site = {
    root: worktree.path,
    env: scope.env,
    project: run.root.project,
    receipts: run.context.receipts,
    git,
    supervise: (name, work) => work(scope, name),
    isFurniture: (path) => leftovers.isUntouched(path) || supplies.has(path),
  };
  const { flow_run: flow, graph_refresh } = request;
  if (!flow) return scope.step('refresh', () => refresh(site, graph_refresh?.extractors));
  const base = await scope.step('base', () =>
    git.run(['merge-base', 'HEAD', run.latest('gate_resolution_completed').trunk_commit]),
  );
  const goal = briefOf({ prompt: request.prompt, owner_notes: request.owner_notes });
  const verdict = await scope.step('cycles', () =>
    takeThrough(scope, { ...site, base }, flow, {
      goal,
      base,
      hasNotes: (request.owner_notes ?? []).length > 0,
    }),
  );
  if (verdict) return { verdict };
  const { archive, attestation } = await scope.step('seal', async () =>
    sealBranch(git, worktreePlace(run).branch, base, await git.run(['rev-parse', 'HEAD'])),
  );
  if (attestation.other_changes.length > 0)
    return {
      verdict: runnerError('flow_violation', `no cycle has appraised ${listSome(attestation.other_changes)}`),
    };
  await scope.step('archive', async () => {
    await git.run(['update-ref', `refs/heads/${archive.name}`, archive.tip_sha]);
    await worktree.checkOut(archive.tip_sha);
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
