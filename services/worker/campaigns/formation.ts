import { setTimeout as sleep } from 'node:timers/promises';
import type { Prompt } from '#domain/agents/prompt';
import { PLANNER } from '#domain/agents/provider';
import { judgeAnswer, parseDecision } from '#domain/campaigns/advance';
import { type Campaign, type Outcome, usesPlans } from '#domain/campaigns/campaign';
import { baseRefFor } from '#domain/campaigns/cycles';
import { doneChecksOf } from '#domain/campaigns/done-gates';
import { folderOfPreserved, folderOfProject } from '#domain/campaigns/folders';
import { formationPrompt, type Situation } from '#domain/campaigns/formation-prompt';
import { preservedWork } from '#domain/campaigns/plan';
import { doneGatesOf, projectsOf } from '#domain/campaigns/scope';
import { recollectionOfAll } from '#domain/campaigns/shared-memory';
import type { GateResult } from '#domain/gates/gate';
import type { Place } from '#host/processes/place';
import { Stopped } from '#host/processes/supervision';
import { campaignSpend } from '#operations/campaigns/queries';
import { redTrunkCi } from '#operations/deliveries/trunk-ci';
import { BudgetSpent } from '#operations/engine/meter';
import type { Step } from '#operations/engine/step';
import { recall } from '#operations/memory/recall';
import type { PinnedProject } from '../gates/pinned-project';
import { runDoneGates, runOnTrunk } from './done-gates';
import { isPreview } from './outcome';
import { findPreserved, situationOf } from './situation';
import { onCopies, pinTrunks } from './trunks';

const WAITS_BEFORE_ATTEMPTS_MS = [0, 5000, 10_000];

interface Formation {
  /** The campaign's own. */
  project: PinnedProject;
  step: Step;
  name: string;
  campaign: Campaign;
}

interface Formed {
  outcome: Outcome;
  /** One for each done gate, in their order. */
  results: GateResult[];
}

/** Runs the done gates on fresh copies of the trunks, and asks a read-only agent for the next step. */
export function form(project: PinnedProject, step: Step, name: string, campaign: Campaign): Promise<Formed> {
  const needsSeveralCopies =
    projectsOf(campaign).length > 1 ||
    doneGatesOf(campaign).some(({ all_projects }) => all_projects) ||
    (campaign.plan !== undefined && preservedWork(campaign).length > 0);
  return (needsSeveralCopies ? formOnCopies : formOnTrunk)({ project, step, name, campaign });
}

const lastCyclesRef = ({ project, campaign }: Formation) =>
  campaign.plan
    ? undefined
    : project.run.context.ledger.read((ledger) => baseRefFor(campaign, ledger.unfinished()));

/** The gates and the agent share one workspace. */
async function formOnTrunk(formation: Formation): Promise<Formed> {
  const { project, step, name, campaign } = formation;
  const earlier = await step.once(`${name}-preserved`, () => {
    const ref = lastCyclesRef(formation);
    return ref ? findPreserved(project, ref) : undefined;
  });
  const checks = doneChecksOf(campaign);
  const purpose = { setsUp: checks.length > 0, branch: earlier?.branch };
  return project.onTrunk(step, name, purpose, async (workspace, work) => {
    const results = await step.once(`${name}-gates`, () =>
      runOnTrunk(step, name, checks, { project, workspace, work }),
    );
    const situation = await situationOf(campaign, workspace, {
      trunks: [{ project, path: '.' }],
      preserved: earlier ? [{ project, id: preservedWork(campaign).at(-1)?.id ?? '', work: earlier }] : [],
    });
    return decide(formation, workspace, situation, results);
  });
}

/** The agent gets copies that no setup or gate has touched. Preserved work is a copy too, since not every agent can run git. */
async function formOnCopies(formation: Formation): Promise<Formed> {
  const { project: own, step, name, campaign } = formation;
  const pinned = await pinTrunks(own, step, campaign);
  const results = await runDoneGates(step, name, campaign, pinned);
  const found = await step.once(`${name}-kept`, () => {
    const ref = lastCyclesRef(formation);
    const last = ref ? [{ id: 'last-cycle', project: own.name, ref }] : [];
    return Promise.all(
      (usesPlans(campaign) ? preservedWork(campaign) : last).map(async (piece) => {
        const project = pinned.find((each) => each.name === piece.project);
        return { ...piece, work: project && (await findPreserved(project, piece.ref)) };
      }),
    );
  });
  const trunks = pinned.map((project) => ({ project, path: folderOfProject(project.name) }));
  const preserved = pinned.flatMap((project) =>
    found.flatMap(({ id, project: owner, work }) =>
      work && owner === project.name
        ? { project, id, work, path: folderOfPreserved(id), branch: work.branch }
        : [],
    ),
  );
  const copies = { name: `${name}-read`, copies: [...trunks, ...preserved], purpose: 'agent' } as const;
  return onCopies(own.run, step, copies, async (_copies, place) =>
    decide(formation, place, await situationOf(campaign, place, { trunks, preserved }), results),
  );
}

async function decide(
  { project, step, name, campaign }: Formation,
  place: Place,
  situation: Situation,
  results: GateResult[],
): Promise<Formed> {
  const { context } = project.run;
  const projects = projectsOf(campaign);
  const memories = await Promise.all(
    projects.map(async (each) => ({
      project: each,
      recollection: await recall(context, each, campaign.mission),
    })),
  );
  const recollection = memories.length > 1 ? recollectionOfAll(memories) : memories[0]?.recollection;
  const prompt = formationPrompt(campaign, results, situation, recollection);
  const outcome = judgeAnswer(await ask(project, step, name, prompt, place), campaign, {
    results,
    spend: campaignSpend(context, campaign),
    redCi: Object.fromEntries(projects.map((each) => [each, redTrunkCi(context, each)])),
    isPreview: isPreview(project.run),
  });
  return { results, outcome };
}

async function ask(
  project: PinnedProject,
  step: Step,
  name: string,
  prompt: Prompt,
  place: Place,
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
        place,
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
