import { setTimeout as sleep } from 'node:timers/promises';
import { PLANNER } from '#domain/agents/provider';
import { overrule, parseDecision } from '#domain/campaigns/advance';
import type { Campaign, Outcome } from '#domain/campaigns/campaign';
import { baseRefFor } from '#domain/campaigns/cycles';
import { formationPrompt, type Situation } from '#domain/campaigns/formation-prompt';
import type { GateResult } from '#domain/gates/gate';
import { runGates } from '#host/gates/run-gates';
import { Stopped } from '#host/processes/supervision';
import type { Committed, Workspace } from '#host/workspaces/workspace';
import { campaignSpend } from '#operations/campaigns/queries';
import { recall } from '#operations/memory/recall';
import { type EarlierWork, findEarlierWork } from '#operations/work-items/preserved-work';
import { agentTurn, BudgetSpent } from '../agents/agent-turn';
import type { BlockScope } from '../engine/block';
import { onPinnedTrunk } from '../gates/fresh-workspace';
import { repositoryOf, setUp } from '../tasks/run-workspace';

const WAITS_BEFORE_ATTEMPTS_MS = [0, 5000, 10_000];

/** Runs the done gates on a fresh workspace of trunk, and asks a read-only agent for the next step. */
export async function form(
  scope: BlockScope,
  name: string,
  campaign: Campaign,
): Promise<{ outcome: Outcome; results: GateResult[] }> {
  const { context, item } = scope.run;
  const ref = context.ledger.read((ledger) => baseRefFor(campaign, ledger.unfinished()));
  const { trunk_commit } = scope.run.latest('gate_resolution_completed');
  const preserved = ref
    ? await findEarlierWork(context, item, ref, trunk_commit).catch(() => undefined)
    : undefined;
  const purpose = {
    setsUp: campaign.done_evidence.some(({ kind }) => kind === 'gate'),
    branch: preserved?.branch,
  };
  return onPinnedTrunk(scope, name, purpose, async (workspace, work) => {
    const results = await scope.step(`${name}-gates`, () =>
      runDoneGates(scope, name, campaign, workspace, work),
    );
    const situation = await situationOf(scope, campaign, workspace, preserved);
    const recollection = await recall(scope.run.context, campaign.project, campaign.mission);
    const prompt = formationPrompt(campaign, results, situation, recollection);
    const outcome = await ask(scope, name, prompt, workspace);
    return {
      results,
      outcome: overrule(outcome, campaign, results, campaignSpend(scope.run.context, campaign)),
    };
  });
}

async function runDoneGates(
  scope: BlockScope,
  name: string,
  campaign: Campaign,
  workspace: Workspace,
  work: Committed,
): Promise<GateResult[]> {
  const { timeout_secs } = scope.run.latest('gate_resolution_completed');
  const gates = campaign.done_evidence
    .filter((evidence) => evidence.kind === 'gate')
    .map(({ command, required = true, artifacts = [] }, index) => ({
      name: `done-${index + 1}`,
      command,
      required,
      artifacts,
      cwd: '.',
      timeout: timeout_secs,
    }));
  if (gates.length === 0) return [];
  const { failure } = await setUp(scope, `${name}-setup`, workspace, work.commit);
  // Looked for before any gate runs, since one could create another's artifact.
  const obstacles = await scope.step(`${name}-artifacts`, () =>
    Promise.all(
      gates.map(async ({ artifacts }) => {
        const sizes = await Promise.all(artifacts.map((path) => workspace.sizeOf(path)));
        const absent = artifacts.filter((_path, index) => sizes[index] === undefined);
        return (
          failure?.detail ??
          (absent.length > 0 ? `Not run, because these artifacts are absent: ${absent.join(', ')}` : '')
        );
      }),
    ),
  );
  const runnable = gates.filter((_gate, index) => !obstacles[index]);
  const request = {
    name: `${name}-done`,
    project: campaign.project,
    workspace,
    work,
    gates: runnable,
    receipts: scope.run.context.receipts,
  };
  const { results } = await runGates(scope, request);
  return gates.map(
    ({ name: gate, command, required }, index) =>
      results.find((result) => result.name === gate) ?? {
        name: gate,
        command,
        required,
        passed: false,
        output: obstacles[index] ?? '',
        exit_code: -1,
        duration_ms: 0,
      },
  );
}

async function situationOf(
  { run }: BlockScope,
  campaign: Campaign,
  workspace: Workspace,
  preserved: EarlierWork | undefined,
): Promise<Situation> {
  const { trunk, trunk_commit } = run.latest('gate_resolution_completed');
  const { git } = repositoryOf(run);
  const log = (range: string) =>
    git.run(['log', '--no-show-signature', '--max-count=15', '--format=%h %s', range, '--']);
  const contextFiles = (campaign.context_paths ?? []).map(async (path) => ({
    path,
    bytes: await workspace.sizeOf(path),
  }));
  return {
    trunk: `${trunk.branch} is at ${trunk_commit}.\n${await log(trunk_commit)}`,
    preserved:
      preserved &&
      `${preserved.ref}\n${await log(`${preserved.base}..${preserved.commit}`)}\n${await git.run(['diff', '--name-status', preserved.base, preserved.commit, '--'])}`,
    contextFiles: await Promise.all(contextFiles),
  };
}

async function ask(scope: BlockScope, name: string, prompt: string, workspace: Workspace): Promise<Outcome> {
  let trouble = '';
  try {
    for (const [attempt, waitMs] of WAITS_BEFORE_ATTEMPTS_MS.entries()) {
      if (waitMs > 0) await scope.step(`${name}-wait${attempt}`, () => sleep(waitMs));
      const { answer, failure } = await agentTurn(scope, {
        ...PLANNER,
        name: `${name}-ask${attempt}`,
        prompt,
        workspace,
      });
      if (!failure) return parseDecision(answer);
      if (failure.kind === 'stopped') throw new Stopped();
      trouble = failure.message;
    }
  } catch (error) {
    if (error instanceof BudgetSpent) return { decision: 'escalate', reason: error.message };
    throw error;
  }
  return {
    decision: 'escalate',
    reason: `the formation gave no answer in ${WAITS_BEFORE_ATTEMPTS_MS.length} attempts: ${trouble}`,
  };
}
