import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PLANNER } from '#domain/agents/provider';
import { overrule, parseDecision } from '#domain/campaigns/advance';
import type { Campaign, Outcome } from '#domain/campaigns/campaign';
import { baseRefFor } from '#domain/campaigns/cycles';
import { formationPrompt, type Situation } from '#domain/campaigns/formation-prompt';
import type { GateResult } from '#domain/gates/gate';
import { type Checkable, runGates } from '#host/gates/run-gates';
import type { Worktree } from '#host/git/worktree';
import { Stopped } from '#host/processes/supervision';
import { campaignSpend } from '#operations/campaigns/queries';
import { recall } from '#operations/memory/recall';
import { agentTurn, BudgetSpent } from '../agents/agent-turn';
import type { BlockScope } from '../engine/block';
import { onPinnedTrunk } from '../gates/trunk-worktree';
import { repositoryOf, setUp } from '../tasks/workplace';

const WAITS_BEFORE_ATTEMPTS_MS = [0, 5000, 10_000];

/** Runs the done gates on a fresh worktree of trunk, and asks a read-only agent for the next step. */
export function form(
  scope: BlockScope,
  name: string,
  campaign: Campaign,
): Promise<{ outcome: Outcome; results: GateResult[] }> {
  return onPinnedTrunk(scope, name, async (worktree, work) => {
    const results = await scope.step(`${name}-gates`, () =>
      runDoneGates(scope, name, campaign, worktree, work),
    );
    const situation = await situationOf(scope, campaign, worktree);
    const recollection = await recall(scope.run.context, campaign.project, campaign.mission);
    const prompt = formationPrompt(campaign, results, situation, recollection);
    const outcome = await ask(scope, name, prompt, worktree);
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
  worktree: Worktree,
  work: Checkable,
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
  const failure = await setUp(scope, `${name}-setup`, worktree, work.commit);
  // Looked for before any gate runs, since one could create another's artifact.
  const obstacles = await scope.step(`${name}-artifacts`, () =>
    gates.map(({ artifacts }) => {
      const absent = artifacts.filter((path) => !existsSync(join(worktree.path, path)));
      return (
        failure?.detail ??
        (absent.length > 0 ? `Not run, because these artifacts are absent: ${absent.join(', ')}` : '')
      );
    }),
  );
  const runnable = gates.filter((_gate, index) => !obstacles[index]);
  const request = {
    name: `${name}-done`,
    project: campaign.project,
    worktree,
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
  { git, path }: Worktree,
): Promise<Situation> {
  const { trunk, trunk_commit } = run.latest('gate_resolution_completed');
  const log = (range: string) =>
    git.run(['log', '--no-show-signature', '--max-count=15', '--format=%h %s', range, '--']);
  const ref = run.context.ledger.read((ledger) => baseRefFor(campaign, ledger.unfinished()));
  const preserved =
    ref &&
    (await repositoryOf(run)
      .resolveWork(ref)
      .catch(() => undefined));
  return {
    trunk: `${trunk.branch} is at ${trunk_commit}.\n${await log(trunk_commit)}`,
    preserved:
      preserved &&
      `${ref}\n${await log(`${trunk_commit}..${preserved}`)}\n${await git.run(['diff', '--name-status', `${trunk_commit}...${preserved}`, '--'])}`,
    contextFiles: (campaign.context_paths ?? []).map((file) => ({
      path: file,
      bytes: statSync(join(path, file), { throwIfNoEntry: false })?.size,
    })),
  };
}

async function ask(scope: BlockScope, name: string, prompt: string, { git }: Worktree): Promise<Outcome> {
  let trouble = '';
  try {
    for (const [attempt, waitMs] of WAITS_BEFORE_ATTEMPTS_MS.entries()) {
      if (waitMs > 0) await scope.step(`${name}-wait${attempt}`, () => sleep(waitMs));
      const { answer, failure } = await agentTurn(scope, {
        ...PLANNER,
        name: `${name}-ask${attempt}`,
        prompt,
        git,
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
