import type { Payloads } from '#domain/events/catalogue';
import { failedRequired, summarizeResults } from '#domain/gates/gate';
import { textAt, valueAt } from '#domain/json';
import { mergeAccess, unlessEmpty } from '#domain/sandbox/access';
import { describeRefusal } from '#domain/sandbox/refusals';
import { shortCommit } from '#domain/text';
import { announce, type Step } from '#operations/engine/step';
import { defineWorkflow } from '#operations/engine/workflow';
import { tryDoneGates } from '../campaigns/try-gates';
import { failedEnding } from '../engine/endings';
import type { ItemRun } from '../engine/item-run';
import { PinnedProject } from './pinned-project';
import { isHeld, releaseProject } from './project-health';
import { resolveGates } from './resolve-gates';

type Validation = Payloads['validation_completed'];

const completed = (validation: Validation) => announce('validation_completed', validation);
const onFailure = (run: ItemRun) => (error: unknown) =>
  completed({ ...failedEnding(run, error), results: [] });

/** Runs the checks on a fresh workspace of trunk, with no agent and no fixes. Or it tries a campaign's done gates. */
export const validationWorkflow = defineWorkflow({ name: 'validation', version: 2 }, async (run: ItemRun) => {
  const ending = await validateProject(run).catch(run.recover(onFailure(run)));
  // The owner has been told of a held project's trunk, so another failure of it needs nobody to close it.
  return valueAt(run.root.payload, 'tries_held_trunk') === true && !ending.success
    ? { ...ending, stopped: true as const }
    : ending;
});

async function validateProject(run: ItemRun): Promise<Validation> {
  const campaign = textAt(run.root.payload, 'done_gates_of');
  const project = new PinnedProject(run, await resolveGates(run, campaign ? 'formation' : 'validate'));
  if (campaign) return tryDoneGates(project, campaign);
  const dryRun = () => completed({ success: true, summary: 'dry run: no check ran', results: [] });
  return run.step({ name: 'Validate Project', dryRun }, async (step) => {
    const validation = await validate(project, step);
    if (validation.success && isHeld(run))
      await run.updateItem((ledger, item) =>
        releaseProject(ledger, item.project, project.settings.trunk_commit),
      );
    return { ...completed(validation), success: validation.success, summary: validation.summary };
  });
}

const validate = (project: PinnedProject, step: Step) =>
  project.onTrunk(step, 'validation', { setsUp: true }, async (workspace, work): Promise<Validation> => {
    const { trunk, gates } = project.settings;
    const { failure, warning } = await project.setUp(step, 'setup', workspace, work.commit);
    if (failure) return { success: false, summary: failure.detail, results: [] };
    const { results, receipt } = await project.runGates(step, { name: 'check', workspace, work, gates });
    const failed = failedRequired(results);
    const refused = unlessEmpty(mergeAccess(...failed.map((result) => result.refused)));
    const findings = [
      summarizeResults(results),
      refused && describeRefusal(project.run.root.project, refused),
      warning,
    ];
    return {
      success: failed.length === 0,
      summary: `on ${trunk.branch} at ${shortCommit(work.commit)}: ${findings.filter(Boolean).join('; ')}`,
      results,
      receipt: receipt.id,
    };
  });
