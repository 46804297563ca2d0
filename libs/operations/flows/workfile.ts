import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { invalid, notFound, precondition } from '#domain/errors';
import { type FlowConfig, lawsFor, selectAppraisers } from '#domain/flows/config/config';
import type { Cycle } from '#domain/flows/config/definitions';
import { baseOf, defaultStages, parseStages } from '#domain/flows/stages';
import { type Artefact, WORK_FILE, WORK_FILES, type Work, type WorkSettings } from '#domain/flows/workfile';
import { declared } from '#domain/graph/rows';
import { listSome } from '#domain/text';
import { changedSince, commitPaths } from '#host/flows/changes';
import { soundConfig } from '#stores/flows/config-files';
import { saveFlowState } from '#stores/flows/flow-state';
import { readWork, requireWork, saveWorkFiles } from '#stores/flows/work-files';
import { refuseIfFailed } from './failure';
import { changingFlow, gitOf, type Site } from './site';
import { refuseIfActive } from './stages';
import { filesOfType } from './validators';

export const uncommitted = (site: Site, base?: string) => changedSince(gitOf(site), base);

function betweenStages<T>(site: Site, action: () => Promise<T>): Promise<T> {
  return changingFlow(site, () => {
    refuseIfActive(site.root);
    return action();
  });
}

export interface NewWork {
  flow: string;
  cycle: string;
  goal: string;
  stages?: string[];
  maxIterations?: number;
  models?: WorkSettings['models'];
}

export const createWork = (site: Site, { flow, cycle, goal, stages, maxIterations, models }: NewWork) =>
  betweenStages(site, async () => {
    const { root } = site;
    if (readWork(root))
      throw precondition(`${WORK_FILE} exists already; go on with it, or call foundry_workfile_delete`);
    if (!declared(soundConfig(root).flows, 'flow', flow).cycles.some(({ id }) => id === cycle))
      throw invalid(`${cycle} is no cycle of ${flow}; name one that it lists`);
    const settings = {
      flow,
      cycle,
      stages: stages && parseStages('stages', stages, cycle),
      'max-iterations': maxIterations,
      models,
    };
    saveFlowState(root, {});
    saveWorkFiles(root, { work: { settings, goal: goal.trim(), artefacts: [] }, history: [], feedback: [] });
    return { ok: true };
  });

/** A finished cycle's files stay in the branch's history, from which the attestation is made. */
export const deleteWork = (site: Site, confirm: boolean) =>
  betweenStages(site, async () => {
    if (!confirm) throw invalid('this gives up a cycle that is not done; call it with confirm: true');
    for (const file of WORK_FILES) rmSync(join(site.root, file), { force: true });
    await commitPaths(gitOf(site), WORK_FILES, 'Clear the work files');
    saveFlowState(site.root, {});
    return { ok: true };
  });

export const setArtefactStatus = (site: Site, file: string, status: Artefact['status']) =>
  betweenStages(site, async () => {
    refuseIfFailed(site.root);
    const work = requireWork(site.root);
    if (!work.artefacts.some((artefact) => artefact.file === file))
      throw notFound(`${file} is no artefact of this cycle; foundry_artefacts_list has them`);
    saveWorkFiles(site.root, {
      work: {
        ...work,
        artefacts: work.artefacts.map((each) => (each.file === file ? { ...each, status } : each)),
      },
    });
    await commitPaths(gitOf(site), [WORK_FILE], `[${work.settings.cycle}] mark an artefact ${status}`);
    return { ok: true };
  });

export const retryStage = (site: Site) =>
  betweenStages(site, async () => {
    const work = requireWork(site.root);
    if (work.settings.status !== 'failed')
      throw precondition('the flow has not failed; go on with foundry_orchestrate');
    const dirty = await uncommitted(site);
    if (dirty.length > 0)
      throw precondition(`${listSome(dirty)} is not committed; commit or undo that first`);
    saveFlowState(site.root, {});
    saveWorkFiles(site.root, {
      work: { ...work, settings: { ...work.settings, status: undefined, reason: undefined } },
    });
    await commitPaths(gitOf(site), [WORK_FILE], `[${work.settings.cycle}] retry`);
    return { ok: true };
  });

/** The input types that a cycle still lacks files of. */
export async function lackingInputs(site: Site, config: FlowConfig, { inputs }: Cycle): Promise<string[]> {
  const lacking = [];
  for (const type of inputs?.artefacts ?? [])
    if ((await filesOfType(site, config, type)).length === 0) lacking.push(type);
  return inputs?.type === 'any-of' && lacking.length < inputs.artefacts.length ? [] : lacking;
}

/** Fixes the cycle's stages and limits in its work file. */
export async function settledWork(site: Site, config: FlowConfig, cycle: Cycle, work: Work): Promise<Work> {
  const lacking = await lackingInputs(site, config, cycle);
  if (lacking.length > 0)
    throw precondition(
      `${cycle.id} needs a file of ${lacking.join(cycle.inputs?.type === 'any-of' ? ' or ' : ' and ')}; run a cycle that makes one`,
    );
  const needs = {
    assay: cycle.extractors.length > 0,
    quench: lawsFor(config, cycle.outputType).some(({ validators }) => validators.length > 0),
    human: cycle.humanAppraise,
  };
  const configured = cycle.stages ?? defaultStages(cycle.id, needs);
  const {
    stages = configured,
    models = cycle.models,
    'max-iterations': maxIterations = cycle.maxIterations,
  } = work.settings;
  const dropped = configured.find((stage) => !stages.some((each) => baseOf(each) === baseOf(stage)));
  if (dropped)
    throw precondition(
      `the stages in ${WORK_FILE} leave out ${baseOf(dropped)}, which ${cycle.id} needs; create it again without stages`,
    );
  if (
    stages.some((stage) => baseOf(stage) === 'appraise') &&
    selectAppraisers(config, declared(config.artefactTypes, 'artefact type', cycle.outputType)).length === 0
  )
    throw precondition('there is no appraiser; write one in foundry/appraisers/');
  const limits = {
    'max-iterations': maxIterations,
    'human-appraise': cycle.humanAppraise,
    'deadlock-appraise': cycle.deadlockAppraise,
    'deadlock-iterations': cycle.deadlockIterations,
  };
  return {
    ...work,
    settings: {
      ...work.settings,
      stages,
      ...limits,
      models,
      assay: needs.assay ? { extractors: cycle.extractors } : undefined,
    },
  };
}
