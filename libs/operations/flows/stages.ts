import { ulid } from 'ulid';
import { invalid, notFound, precondition } from '#domain/errors';
import { lawsFor } from '#domain/flows/config/config';
import { addFeedback, type FeedbackState, moveFeedback } from '#domain/flows/feedback';
import { baseOf } from '#domain/flows/stages';
import { checkToken } from '#domain/flows/token';
import { afterQuench } from '#domain/flows/validation';
import { declared } from '#domain/graph/rows';
import { sha256 } from '#domain/ids';
import { didYouMean, oneLine } from '#domain/text';
import { timestamp } from '#domain/time';
import { soundConfig } from '#stores/flows/config-files';
import {
  type ActiveStage,
  type EndedStage,
  readFlowState,
  saveFlowState,
  tokenKey,
} from '#stores/flows/flow-state';
import { copyWorkFiles, readFeedback, readWork, requireWork, saveWorkFiles } from '#stores/flows/work-files';
import { extract } from '../graph/extraction';
import { refuseUnjudgedEdits } from './edits';
import { failFlow, refuseIfFailed } from './failure';
import { changingFlow, gitOf, type Site } from './site';
import { runValidators } from './validators';

function activeStage(root: string): ActiveStage {
  const { active } = readFlowState(root);
  if (!active) throw precondition('no stage is active; call foundry_stage_begin first');
  return active;
}

export function refuseIfActive(root: string): void {
  const { active } = readFlowState(root);
  if (active) throw precondition(`${active.stage} is still active; call foundry_stage_end first`);
}

const actorOf = ({ stage, cycle }: ActiveStage) => ({ stage, cycle, timestamp: timestamp(Date.now()) });
export const labelOf = ({ stage, tokenHash }: ActiveStage) => `${baseOf(stage)}-${tokenHash.slice(0, 12)}`;

export const beginStage = (
  site: Site,
  { stage, cycle, token }: { stage: string; cycle: string; token: string },
) =>
  changingFlow(site, async () => {
    const { root } = site;
    refuseIfFailed(root);
    refuseIfActive(root);
    checkToken(
      tokenKey(root),
      token.trim(),
      { route: stage, cycle, nonce: readFlowState(root).nonce },
      Date.now(),
    );
    if (!stage.startsWith('forge:')) await refuseUnjudgedEdits(site);
    copyWorkFiles(root);
    const baseSha = await gitOf(site).run(['rev-parse', 'HEAD']);
    // The token's signature vouches that this is a stage.
    const active = {
      cycle,
      stage: stage as ActiveStage['stage'],
      tokenHash: sha256(token),
      baseSha,
      startedAt: timestamp(Date.now()),
    };
    saveFlowState(root, { active });
    return { ok: true, active };
  });

export async function runAssay(site: Site, given?: { cycle: string; extractors: string[] }) {
  const { root } = site;
  refuseIfFailed(root);
  const active = activeStage(root);
  const extractors = requireWork(root).settings.assay?.extractors ?? [];
  if (baseOf(active.stage) !== 'assay')
    throw precondition(`extractors run in an assay stage, and this is ${active.stage}; end it`);
  if (given && (given.cycle !== active.cycle || given.extractors.join() !== extractors.join()))
    throw invalid(`the assay of ${active.cycle} runs ${extractors.join(', ')}; pass exactly that`);
  const { perExtractor, failure } = await extract(site, extractors, labelOf(active));
  if (!failure) {
    await changingFlow(site, () => saveFlowState(root, { active: { ...activeStage(root), assayed: true } }));
    return { ok: true, perExtractor };
  }
  const { failedExtractor, reason } = failure;
  if (failedExtractor === undefined) return failFlow(site, reason);
  return {
    ...(await failFlow(site, `the extractor ${failedExtractor} failed: ${reason}`)),
    aborted: true,
    ...failure,
    perExtractor,
  };
}

/** Ending an assay or a quench does its work if nobody has, so that neither can be skipped. */
export async function endStage(site: Site, summary: string) {
  const { root } = site;
  const active = activeStage(root);
  const failed = readWork(root)?.settings.status === 'failed';
  const base = failed ? undefined : baseOf(active.stage);
  const assay = base === 'assay' && !active.assayed ? await runAssay(site) : undefined;
  const config = base === 'quench' ? soundConfig(root) : undefined;
  const quench =
    config &&
    (await runValidators(
      site,
      config,
      declared(config.cycles, 'cycle', active.cycle).outputType,
      labelOf(active),
    ));
  return changingFlow(site, () => {
    if (activeStage(root).tokenHash !== active.tokenHash)
      throw precondition(`${active.stage} has ended already; call foundry_orchestrate`);
    if (quench?.ok)
      saveWorkFiles(root, { feedback: afterQuench(readFeedback(root), quench.items, actorOf(active), ulid) });
    const [error] = quench?.errors ?? [];
    const fault = error && `the validator ${error.lawId}:${error.validatorId} is broken: ${error.message}`;
    const last: EndedStage = { ...active, summary: oneLine(summary, 500), receipt: quench?.receipt, fault };
    saveFlowState(root, { last });
    return assay && 'error' in assay
      ? assay
      : { ok: true, summary: last.summary, ...(quench && { validation: quench }) };
  });
}

function changingFeedback<T>(site: Site, change: (active: ActiveStage, root: string) => T): Promise<T> {
  const { root } = site;
  return changingFlow(site, () => {
    refuseIfFailed(root);
    return change(activeStage(root), root);
  });
}

export const raiseFeedback = (site: Site, raised: { file: string; text: string; tag: string }) =>
  changingFeedback(site, (active, root) => {
    const { file, text, tag } = raised;
    const feedback = readFeedback(root);
    const { item, deduped } = addFeedback(feedback, { id: ulid(), file, text, tag }, actorOf(active));
    const config = soundConfig(root);
    const laws = lawsFor(config, config.cycles.get(active.cycle)?.outputType).map(({ id }) => id);
    const law = tag.split(':')[1];
    if (law !== undefined && !laws.includes(law))
      throw invalid(`no law "${law}" binds this artefact${didYouMean(law, laws)}; name one that does`);
    if (!deduped) saveWorkFiles(root, { feedback: [...feedback, item] });
    return { ok: true, id: item.id, deduped };
  });

export const answerFeedback = (site: Site, id: string, to: FeedbackState, reason?: string) =>
  changingFeedback(site, (active, root) => {
    const feedback = readFeedback(root);
    if (!feedback.some((item) => item.id === id))
      throw notFound(`there is no feedback ${oneLine(id, 40)}; foundry_feedback_list has the ids`);
    saveWorkFiles(root, {
      feedback: feedback.map((item) =>
        item.id === id ? moveFeedback(item, to, actorOf(active), reason) : item,
      ),
    });
    return { ok: true };
  });
