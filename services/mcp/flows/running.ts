import { between, oneOf, text } from '#domain/documents/schema';
import { selectAppraisers } from '#domain/flows/config/config';
import { NAMES } from '#domain/flows/config/fields';
import { isUnresolved } from '#domain/flows/feedback';
import { feedbackView } from '#domain/flows/prompts';
import { baseOf } from '#domain/flows/stages';
import { declared } from '#domain/graph/rows';
import { takes } from '#domain/memory/arguments';
import { refuseIfFailed } from '#operations/flows/failure';
import { orchestrate } from '#operations/flows/orchestrate';
import { answerFeedback, beginStage, endStage, raiseFeedback, runAssay } from '#operations/flows/stages';
import { runValidators } from '#operations/flows/validators';
import {
  createWork,
  deleteWork,
  type NewWork,
  retryStage,
  setArtefactStatus,
} from '#operations/flows/workfile';
import { readableConfig, soundConfig } from '#stores/flows/config-files';
import { readFlowState } from '#stores/flows/flow-state';
import { readFeedback, readHistory, readWork, requireWork } from '#stores/flows/work-files';
import type { Tool } from '../tool';
import { CONFIRM, type DefineTool, TEXT } from './flow-tool';

type Feedback = { id: string; reason?: string };
const id = text("The feedback's id.");

export const runningTools = (tool: DefineTool): Tool[] => [
  tool<{ lastResult?: { ok: boolean; error?: string } }>(
    'orchestrate',
    'work',
    'Call this to begin a cycle, and after each stage. It commits the stage and returns the next action: dispatch, human_appraise, done, blocked or violation.',
    takes({}, { lastResult: takes({ ok: { type: 'boolean' } }, { error: TEXT }) }),
    (site, { lastResult }) => orchestrate(site, lastResult),
  ),
  tool(
    'stage_begin',
    'work',
    'Call this first in a stage, with the values from its prompt. A token works once, for ten minutes.',
    takes({ stage: TEXT, cycle: TEXT, token: TEXT }),
    beginStage,
  ),
  tool<{ summary: string }>(
    'stage_end',
    'work',
    'Call this last in a stage, even one that failed. Ending a quench runs its validators.',
    takes({ summary: text('One line.') }),
    (site, { summary }) => endStage(site, summary),
  ),
  tool(
    'stage_retry',
    'work',
    'Call this only when the owner asks, to clear a failed flow and try its stage again.',
    takes({}),
    retryStage,
  ),
  tool<NewWork>(
    'workfile_create',
    'work',
    'Call this to start a cycle, with its flow and the goal. Leave the rest to the cycle.',
    takes(
      { flow: TEXT, cycle: TEXT, goal: text('What the user asked for.') },
      {
        stages: NAMES,
        maxIterations: between(1, 100),
        models: { type: 'object', additionalProperties: TEXT },
      },
    ),
    createWork,
  ),
  tool<{ confirm: boolean }>(
    'workfile_delete',
    'work',
    'Call this between two cycles, or to give one up.',
    takes(CONFIRM),
    (site, { confirm }) => deleteWork(site, confirm),
  ),
  tool(
    'workfile_get',
    'read',
    "Returns the cycle's settings and goal. If its status is failed, stop and tell the owner.",
    takes({}),
    ({ root }) => {
      const { settings, goal } = requireWork(root);
      return { ...settings, goal, frontmatter: settings };
    },
  ),
  tool<{ cycle?: string }>(
    'artefacts_list',
    'read',
    'Lists the files that forge has written, with their status.',
    takes({}, { cycle: TEXT }),
    ({ root }, { cycle }) =>
      (readWork(root)?.artefacts ?? []).filter((artefact) => artefact.cycle === (cycle ?? artefact.cycle)),
  ),
  tool<{ file: string; status: 'done' | 'blocked' }>(
    'artefacts_set_status',
    'work',
    "Sets an artefact's status between stages. The orchestrator does this by itself.",
    takes({ file: TEXT, status: oneOf(['done', 'blocked']) }),
    (site, { file, status }) => setArtefactStatus(site, file, status),
  ),
  tool<{ cycle: string }>(
    'history_list',
    'read',
    'Lists the stages that the cycle has been through.',
    takes({ cycle: TEXT }),
    ({ root }, { cycle }) => readHistory(root).filter((entry) => entry.cycle === cycle),
  ),
  tool<{ file?: string }>(
    'feedback_list',
    'read',
    "Lists the cycle's feedback. Forge is not shown what is resolved.",
    takes({}, { file: TEXT }),
    ({ root }, { file }) => {
      const { active } = readFlowState(root);
      const forging = active !== undefined && baseOf(active.stage) === 'forge';
      return readFeedback(root)
        .filter((item) => item.file === (file ?? item.file) && (!forging || isUnresolved(item)))
        .map(feedbackView);
    },
  ),
  tool(
    'feedback_add',
    'work',
    'Files an objection, in an appraisal.',
    takes({ file: text('The artefact.'), text: text('What is wrong.'), tag: text('law:<law>, or human.') }),
    raiseFeedback,
  ),
  tool<Feedback>(
    'feedback_action',
    'work',
    'Says, in forge, that you have changed the artefact to meet an item.',
    takes({ id }),
    (site, { id }) => answerFeedback(site, id, 'actioned'),
  ),
  tool<Feedback>(
    'feedback_wontfix',
    'work',
    "Declines an appraiser's item, in forge. No other can be declined.",
    takes({ id, reason: TEXT }),
    (site, { id, reason }) => answerFeedback(site, id, 'wont-fix', reason),
  ),
  tool<Feedback & { resolution: string }>(
    'feedback_resolve',
    'work',
    'Settles an answered item, in the stage that raised it, or any item in human-appraise. Rejecting, and leaving a deadlock, need a reason.',
    takes({ id, resolution: oneOf(['approved', 'rejected']) }, { reason: TEXT }),
    (site, { id, resolution, reason }) =>
      answerFeedback(site, id, resolution === 'approved' ? 'resolved' : 'rejected', reason),
  ),
  tool(
    'assay_run',
    'work',
    "Runs the cycle's extractors, in an assay. If one fails, the flow fails and the graph is unchanged.",
    takes({ cycle: TEXT, extractors: NAMES }),
    runAssay,
  ),
  tool<{ typeId: string }>(
    'validate_run',
    'work',
    "Runs a type's validators and returns what they report. It files nothing.",
    takes({ typeId: TEXT }),
    (site, { typeId }) => {
      refuseIfFailed(site.root);
      return runValidators(site, soundConfig(site.root), typeId, 'validators');
    },
  ),
  tool<{ typeId: string; count?: number }>(
    'appraisers_select',
    'work',
    'Returns the appraisers who judge a type, with their personalities.',
    takes({ typeId: TEXT }, { count: between(1, 20) }),
    ({ root }, args) => {
      const config = readableConfig(root);
      const usual = readWork(root)?.settings.models?.appraise;
      const chosen = selectAppraisers(
        config,
        declared(config.artefactTypes, 'artefact type', args.typeId),
        args.count,
      );
      return chosen.map(({ id, name, body, model = usual }) => ({ id, name, personality: body, model }));
    },
  ),
];
