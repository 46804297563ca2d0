import { FoundryError, hasCode, messageOf } from '#domain/errors';
import type { FlowConfig } from '#domain/flows/config/config';
import type { Cycle } from '#domain/flows/config/definitions';
import { isUnresolved, moveFeedback, ROUTER } from '#domain/flows/feedback';
import { type Briefing, feedbackView, hostedPrompt } from '#domain/flows/prompts';
import { route } from '#domain/flows/routing';
import { baseOf, type Stage } from '#domain/flows/stages';
import { signToken } from '#domain/flows/token';
import { endingOf, finishedStages, type HistoryEntry, WORK_FILES } from '#domain/flows/workfile';
import { declared } from '#domain/graph/rows';
import { randomHex } from '#domain/ids';
import { listSome } from '#domain/text';
import { timestamp } from '#domain/time';
import { soundConfig } from '#stores/flows/config-files';
import { readFlowState, saveFlowState, tokenKey } from '#stores/flows/flow-state';
import { readFeedback, readHistory, requireWork } from '#stores/flows/work-files';
import { CycleRecord, describeStrays } from './cycle-record';
import { refuseUnjudgedEdits } from './edits';
import { markFailed, refuseIfFailed } from './failure';
import type { Site } from './site';
import { changingFlow } from './site';
import { settledWork, uncommitted } from './workfile';

type Ending = { cycle: string; artefact_file: string | null };

export type Action =
  | {
      action: 'dispatch';
      stage: Stage;
      cycle: string;
      subagent_type: string;
      model: string | null;
      token: string;
      prompt: string;
    }
  | {
      action: 'human_appraise';
      stage: Stage;
      cycle: string;
      token: string;
      context: Ending & { recent_feedback: ReturnType<typeof feedbackView>[] };
    }
  | ({ action: 'done'; next_cycles: string[] } & Ending)
  | ({ action: 'blocked'; reason: string } & Ending)
  | {
      action: 'violation';
      details: string;
      recoverable: boolean;
      affected_files: string[];
      error?: string;
      flow_failed?: boolean;
    };

const violation = (details: string, recoverable: boolean, affected_files: string[] = []) =>
  ({ action: 'violation', details, recoverable, affected_files }) as const;

/** Commits the stage that has just ended, and says what comes next. Asking again gives the same answer, with a new token. */
export const orchestrate = (site: Site, lastResult?: { ok: boolean; error?: string }): Promise<Action> =>
  changingFlow(site, async () => {
    const { root } = site;
    refuseIfFailed(root);
    const work = requireWork(root);
    let record: CycleRecord;
    try {
      record = new CycleRecord(site, work, readHistory(root), readFeedback(root));
    } catch (error) {
      // The files of a newer Foundry are not damaged, and must stay as they are.
      if (hasCode(error, 'FAILED_PRECONDITION')) throw error;
      return {
        ...violation(messageOf(error), false, WORK_FILES),
        ...(await markFailed(site, messageOf(error))),
      };
    }
    try {
      return (await concludeStage(site, record, lastResult)) ?? (await nextAction(site, record));
    } catch (error) {
      if (error instanceof FoundryError) return violation(error.message, true);
      throw error;
    }
  });

const cycleOf = (config: FlowConfig, { work }: CycleRecord) =>
  declared(config.cycles, 'cycle', work.settings.cycle);

async function concludeStage(
  site: Site,
  record: CycleRecord,
  lastResult: { ok: boolean; error?: string } | undefined,
): Promise<Action | undefined> {
  const { active, last } = readFlowState(site.root);
  const block = async (details: string, files: string[] = []) => {
    await record.end('blocked', details);
    return violation(details, false, files);
  };
  if (endingOf(record.history)) return undefined;
  if (lastResult?.ok === false)
    return block(`the stage failed: ${lastResult.error ?? 'no reason was given'}`);
  if (active)
    return violation(
      `${active.stage} is still active; have it call foundry_stage_end, or pass lastResult: {ok: false}`,
      true,
    );
  if (!last) return undefined;
  // Before the config is read, since a stage that has spoilt it is at fault, not its owner.
  const tampered = (await uncommitted(site, last.baseSha)).filter((path) => path.startsWith('foundry/'));
  if (tampered.length > 0)
    return { ...(await block(describeStrays(last.stage, tampered), tampered)), error: 'unexpected_files' };
  const config = soundConfig(site.root);
  const cycle = cycleOf(config, record);
  const { own, strays } = await record.straysOf(last, config, cycle);
  await record.finalise(
    strays.length > 0 || last.fault
      ? { ...last, fault: last.fault ?? describeStrays(last.stage, strays) }
      : last,
    own,
    cycle,
  );
  if (strays.length > 0)
    return { ...violation(describeStrays(last.stage, strays), false, strays), error: 'unexpected_files' };
  return undefined;
}

async function nextAction(site: Site, record: CycleRecord): Promise<Action> {
  const ended = endingOf(record.history);
  if (ended) await record.commitEnding(`${ended.route}`, ended.comment);
  if (ended?.route === 'blocked') return endingAction(record, ended, []);
  const config = soundConfig(site.root);
  const cycle = cycleOf(config, record);
  if (ended) return endingAction(record, ended, cycle.targets);
  const isNew = record.work.settings['deadlock-appraise'] === undefined;
  // Anything that is lying about would be laid at the next stage's door.
  const dirty = (await uncommitted(site)).filter(
    (path) => !((isNew || site.base !== undefined) && WORK_FILES.includes(path)),
  );
  if (dirty.length > 0)
    return violation(
      `${listSome(dirty)} is not committed; commit or undo that, and call this again`,
      true,
      dirty,
    );
  if (isNew) {
    record.work = await settledWork(site, config, cycle, record.work);
    await record.commit('setup');
  }
  const {
    stages = [],
    'max-iterations': maxIterations = 1,
    'deadlock-appraise': deadlockAppraise = true,
    'deadlock-iterations': deadlockIterations = 5,
  } = record.work.settings;
  const finished = finishedStages(record.history);
  const barren = finished.at(-1)?.startsWith('forge:') && record.work.artefacts.length === 0;
  const next = route({
    cycle: cycle.id,
    stages,
    limits: { maxIterations, deadlockAppraise, deadlockIterations },
    finished,
    feedback: record.feedback,
  });
  if (next.to !== 'stage' || baseOf(next.stage) !== 'forge') await refuseUnjudgedEdits(site);
  for (const { id, reason } of next.deadlocks ?? []) {
    const router = { stage: ROUTER, cycle: cycle.id, timestamp: timestamp(Date.now()) } as const;
    record.feedback = record.feedback.map((item) =>
      item.id === id ? moveFeedback(item, 'deadlocked', router, reason) : item,
    );
  }
  if (barren || next.to !== 'stage') {
    const reason = barren
      ? `forge wrote no ${cycle.outputType}`
      : next.to === 'blocked'
        ? next.reason
        : undefined;
    await record.end(reason === undefined ? 'done' : 'blocked', reason ?? 'no feedback is open');
    return nextAction(site, record);
  }
  await record.commit(next.deadlocks?.length ? 'deadlock' : 'setup');
  return dispatch(site, record, config, cycle, next.stage);
}

function endingAction(
  { work }: CycleRecord,
  { route: ending, comment }: HistoryEntry,
  next_cycles: string[],
): Action {
  const common = { cycle: work.settings.cycle, artefact_file: work.artefacts[0]?.file ?? null };
  return ending === 'done'
    ? { action: 'done', ...common, next_cycles }
    : { action: 'blocked', ...common, reason: comment };
}

export const briefingOf = (
  { work, feedback }: Pick<CycleRecord, 'work' | 'feedback'>,
  config: FlowConfig,
  stage: Stage,
): Briefing => ({
  config,
  cycle: declared(config.cycles, 'cycle', work.settings.cycle),
  stage,
  goal: work.goal,
  files: work.artefacts.map(({ file }) => file),
  feedback,
});

function dispatch(
  { root }: Site,
  record: CycleRecord,
  config: FlowConfig,
  { id: cycle }: Cycle,
  stage: Stage,
): Action {
  const nonce = randomHex(32);
  saveFlowState(root, { nonce });
  const token = signToken(tokenKey(root), { route: stage, cycle, nonce }, Date.now());
  const { work, feedback } = record;
  if (baseOf(stage) === 'human-appraise') {
    const context = {
      cycle,
      artefact_file: work.artefacts[0]?.file ?? null,
      recent_feedback: feedback.filter(isUnresolved).map(feedbackView),
    };
    return { action: 'human_appraise', stage, cycle, token, context };
  }
  const model = work.settings.models?.[baseOf(stage)] ?? null;
  return {
    action: 'dispatch',
    stage,
    cycle,
    subagent_type: 'general',
    model,
    token,
    prompt: hostedPrompt(briefingOf(record, config, stage), token),
  };
}
