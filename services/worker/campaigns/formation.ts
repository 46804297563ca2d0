import { setTimeout as sleep } from 'node:timers/promises';
import type { Prompt } from '#domain/agents/prompt';
import { PLANNER } from '#domain/agents/provider';
import { judgeAnswer, parseDecision } from '#domain/campaigns/advance';
import { type Campaign, type Outcome, projectsOf } from '#domain/campaigns/campaign';
import { baseRefFor } from '#domain/campaigns/cycles';
import { formationPrompt, type Situation } from '#domain/campaigns/formation-prompt';
import { preservedWork } from '#domain/campaigns/plan';
import { describeRedCi } from '#domain/deliveries/trunk-ci';
import type { GateResult } from '#domain/gates/gate';
import { Stopped } from '#host/processes/supervision';
import type { Committed, Workspace } from '#host/workspaces/workspace';
import { campaignSpend } from '#operations/campaigns/queries';
import { redTrunkCi } from '#operations/deliveries/trunk-ci';
import { BudgetSpent } from '#operations/engine/meter';
import type { Step } from '#operations/engine/step';
import { recall } from '#operations/memory/recall';
import { type EarlierWork, findEarlierWork } from '#operations/work-items/preserved-work';
import type { PinnedProject } from '../gates/pinned-project';
import { isPreview } from './outcome';

const WAITS_BEFORE_ATTEMPTS_MS = [0, 5000, 10_000];

/** Runs the done gates on a fresh workspace of trunk, and asks a read-only agent for the next step. */
export async function form(
  project: PinnedProject,
  step: Step,
  name: string,
  campaign: Campaign,
): Promise<{ outcome: Outcome; results: GateResult[] }> {
  const { context, item } = project.run;
  const preserved = await step.once(`${name}-preserved`, () => {
    const ref = context.ledger.read((ledger) => baseRefFor(campaign, ledger.unfinished()));
    const { trunk_commit } = project.settings;
    return ref ? findEarlierWork(context, item, ref, trunk_commit).catch(() => undefined) : undefined;
  });
  const purpose = {
    setsUp: campaign.done_evidence.some(({ kind }) => kind === 'gate'),
    branch: preserved?.branch,
  };
  return project.onTrunk(step, name, purpose, async (workspace, work) => {
    const results = await step.once(`${name}-gates`, () =>
      runDoneGates(project, step, name, campaign, workspace, work),
    );
    const situation = await situationOf(project, campaign, workspace, preserved);
    const recollection = await recall(context, campaign.project, campaign.mission);
    const prompt = formationPrompt(campaign, results, situation, recollection);
    const outcome = await ask(project, step, name, prompt, workspace);
    return {
      results,
      outcome: judgeAnswer(outcome, campaign, {
        results,
        spend: campaignSpend(context, campaign),
        redCi: Object.fromEntries(projectsOf(campaign).map((each) => [each, redTrunkCi(context, each)])),
        isPreview: isPreview(project.run),
      }),
    };
  });
}

async function runDoneGates(
  project: PinnedProject,
  step: Step,
  name: string,
  campaign: Campaign,
  workspace: Workspace,
  work: Committed,
): Promise<GateResult[]> {
  const { timeout_secs } = project.settings;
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
  const { failure } = await project.setUp(step, `${name}-setup`, workspace, work.commit);
  // Looked for before any gate runs, since one could create another's artifact.
  const obstacles = await step.once(`${name}-artifacts`, () =>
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
  const { results } = await project.runGates(step, {
    name: `${name}-done`,
    workspace,
    work,
    gates: runnable,
  });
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
  project: PinnedProject,
  campaign: Campaign,
  workspace: Workspace,
  preserved: EarlierWork | undefined,
): Promise<Situation> {
  const { trunk, trunk_commit } = project.settings;
  const { git } = project.repository;
  const log = (range: string) =>
    git.run(['log', '--no-show-signature', '--max-count=15', '--format=%h %s', range, '--']);
  const contextFiles = (campaign.context_paths ?? []).map(async (path) => ({
    path,
    bytes: await workspace.sizeOf(path),
  }));
  const red = redTrunkCi(project.run.context, campaign.project);
  return {
    trunks: [
      {
        project: campaign.project,
        folder: '.',
        redCi: red && describeRedCi(red),
        trunk: `${trunk.branch} is at ${trunk_commit}.\n${await log(trunk_commit)}`,
      },
    ],
    preserved: preserved
      ? [
          {
            id: preservedWork(campaign).at(-1)?.id ?? '',
            project: campaign.project,
            changes: `${preserved.ref}\n${await log(`${preserved.base}..${preserved.commit}`)}\n${await git.run(['diff', '--name-status', preserved.base, preserved.commit, '--'])}`,
          },
        ]
      : [],
    contextFiles: await Promise.all(contextFiles),
  };
}

async function ask(
  project: PinnedProject,
  step: Step,
  name: string,
  prompt: Prompt,
  workspace: Workspace,
): Promise<Outcome> {
  let trouble = '';
  try {
    for (const [attempt, waitMs] of WAITS_BEFORE_ATTEMPTS_MS.entries()) {
      if (waitMs > 0) await step.once(`${name}-wait${attempt}`, () => sleep(waitMs));
      const turn = {
        ...PLANNER,
        name: `${name}-ask${attempt}`,
        prompt: () => prompt,
        project,
        place: workspace,
      };
      const { answer, failure } = await project.run.agent(step, turn);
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
