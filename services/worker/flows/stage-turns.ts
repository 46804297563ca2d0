import type { SessionOutcome } from '#domain/agents/session';
import { FoundryError, precondition } from '#domain/errors';
import { type Appraisal, readAppraisal, readForgeAnswer, rulingOn } from '#domain/flows/answers';
import { lawsFor, selectAppraisers } from '#domain/flows/config/config';
import type { Appraiser } from '#domain/flows/config/definitions';
import { awaitsForge, awaitsSource, type FeedbackItem, isUnresolved } from '#domain/flows/feedback';
import { appraiserPrompt, type Briefing, forgePrompt } from '#domain/flows/prompts';
import type { Rulings } from '#domain/flows/request';
import { baseOf } from '#domain/flows/stages';
import { declared, parseFact } from '#domain/graph/rows';
import { plural } from '#domain/text';
import { allEnded } from '#host/processes/all-ended';
import { Stopped } from '#host/processes/supervision';
import { briefingOf } from '#operations/flows/orchestrate';
import type { Site } from '#operations/flows/site';
import { answerFeedback, endStage, labelOf, raiseFeedback } from '#operations/flows/stages';
import { putFacts } from '#operations/graph/writing';
import { soundConfig } from '#stores/flows/config-files';
import type { ActiveStage } from '#stores/flows/flow-state';
import { readFeedback, requireWork } from '#stores/flows/work-files';
import type { WorkerSite } from './flow-site';

interface Turn {
  site: WorkerSite;
  /** The same for whichever worker carries the stage on. */
  name: string;
  briefing: Briefing;
  model?: string;
}

/** Does a stage's work and ends it. A successor does all of it again, on the sessions' recorded answers. */
export async function runStage(
  site: WorkerSite,
  active: ActiveStage,
  rulings: Rulings | undefined,
): Promise<void> {
  const { root, step } = site;
  const base = baseOf(active.stage);
  const work = requireWork(root);
  const name = labelOf(active);
  const feedback = await step.once(`${name}-feedback`, async () => {
    if (await site.checkout.handOut()) return readFeedback(root);
    throw precondition(
      'the last stage left a nested repository or an unfinished git operation in the workspace',
    );
  });
  const turn = () => ({
    site,
    name,
    briefing: briefingOf({ work, feedback }, soundConfig(root), active.stage),
    model: work.settings.models?.[base],
  });
  const summary =
    base === 'forge'
      ? await forge(turn())
      : base === 'appraise'
        ? await appraise(turn())
        : base === 'human-appraise'
          ? await rule(turn(), rulings)
          : 'ran';
  step.checkpoint();
  await endStage(site, summary);
}

function answerOf({ failure, answer }: SessionOutcome, who: string): string {
  if (failure?.kind === 'stopped') throw new Stopped();
  if (failure) throw precondition(`${who} failed: ${failure.message}`);
  return answer;
}

/** Those of the items that are still as the stage found them. */
const untouched = ({ root }: Site, items: readonly FeedbackItem[]) =>
  readFeedback(root).filter((now) =>
    items.some(({ id, history }) => id === now.id && history.length === now.history.length),
  );

async function forge({ site, name, briefing, model }: Turn): Promise<string> {
  const { task, step } = site;
  const turn = {
    role: 'forge',
    tier: 'balanced',
    effort: 'medium',
    access: 'full',
    name,
    model,
    prompt: () => forgePrompt(briefing),
    project: task,
    place: site.place,
  } as const;
  const outcome = await site.inWorkspace(name, () => task.run.agent(step, turn));
  const { summary, declined, memory } = readForgeAnswer(answerOf(outcome, 'forge'));
  const refusal = await remember(site, memory);
  for (const { id, source } of untouched(site, briefing.feedback).filter(awaitsForge)) {
    // All else counts as acted on. Its source looks again, so nothing passes on forge's word.
    const reason = baseOf(source) === 'appraise' ? declined.get(id)?.trim() : undefined;
    await answerFeedback(site, id, reason ? 'wont-fix' : 'actioned', reason && step.redact(reason));
  }
  return step.redact(refusal ? `its rows were not saved (${refusal}); ${summary}` : summary);
}

/** Rows are optional, so a bad one is no reason to lose a forge that was paid for. */
async function remember(site: Site, rows: readonly unknown[]): Promise<string | undefined> {
  try {
    if (rows.length > 0) await putFacts(site, rows.map(parseFact));
    return undefined;
  } catch (error) {
    if (error instanceof FoundryError) return error.message;
    throw error;
  }
}

async function appraise(turn: Turn): Promise<string> {
  const { site, briefing } = turn;
  const { step } = site;
  const { config, cycle, stage, files } = briefing;
  const appraisers = selectAppraisers(
    config,
    declared(config.artefactTypes, 'artefact type', cycle.outputType),
  );
  const appraisals = await site.inWorkspace(turn.name, () =>
    allEnded(appraisers.map((appraiser, seat) => appraisalBy(turn, appraiser, seat))),
  );
  for (const { id } of untouched(site, briefing.feedback).filter(
    (item) => awaitsSource(item) && item.source === stage,
  )) {
    const ruling = rulingOn(id, appraisals);
    if (ruling) await answerFeedback(site, id, ruling.state, ruling.reason && step.redact(ruling.reason));
  }
  const objections = appraisals.flatMap((appraisal) => appraisal.objections);
  for (const { file = files[0] ?? '', law, text } of objections)
    await raiseFeedback(site, { file, tag: `law:${law}`, text: step.redact(text) });
  return `${plural(appraisers.length, 'appraiser')} raised ${plural(objections.length, 'objection')}`;
}

async function appraisalBy(
  { site, name, briefing, model }: Turn,
  appraiser: Appraiser,
  seat: number,
): Promise<Appraisal> {
  const laws = lawsFor(briefing.config, briefing.cycle.outputType).map(({ id }) => id);
  const role = {
    role: 'appraise',
    tier: 'deep',
    effort: 'high',
    access: 'read_only',
    model: appraiser.model ?? model,
    judgesPaidWork: true,
    project: site.task,
    place: site.place,
  } as const;
  for (const reminder of [
    '',
    `Your last answer could not be read. End with that JSON, and name only these laws: ${laws.join(', ')}.`,
  ]) {
    const prompt = () => [...appraiserPrompt(briefing, appraiser), reminder];
    const appraisal = readAppraisal(
      answerOf(
        await site.task.run.agent(site.step, {
          ...role,
          name: `${name}-${seat}${reminder && '-again'}`,
          prompt,
        }),
        appraiser.name,
      ),
    );
    if (appraisal?.objections.every(({ law, text }) => laws.includes(law) && text.trim() !== ''))
      return appraisal;
  }
  throw precondition(`${appraiser.name} gave no readable appraisal, twice`);
}

async function rule(
  { site, briefing }: Turn,
  { approve, settled = [], raised = [], reason }: Rulings = {},
): Promise<string> {
  for (const { id } of untouched(site, briefing.feedback).filter(isUnresolved)) {
    const state = settled.find((each) => each.id === id)?.state ?? (approve ? 'resolved' : undefined);
    if (state) await answerFeedback(site, id, state, reason ?? `the owner has ${state} it`);
  }
  for (const { file = briefing.files[0] ?? '', text } of raised)
    await raiseFeedback(site, { file, text, tag: 'human' });
  return reason ?? 'the owner has answered';
}
