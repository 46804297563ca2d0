import { countsOf } from '#domain/campaigns/campaign';
import { judgeTrial } from '#domain/campaigns/gate-trial';
import { precondition } from '#domain/errors';
import type { Payloads } from '#domain/events/catalogue';
import { getCampaign } from '#operations/campaigns/queries';
import { announce } from '#operations/engine/step';
import type { PinnedProject } from '../gates/pinned-project';
import { runDoneGates } from './done-gates';
import { pinTrunks } from './trunks';

type Validation = Payloads['validation_completed'];

const tried = (summary: string, results: Validation['results']) => ({
  ...announce('validation_completed', { success: true, summary, results }),
  summary,
});

/** Runs a campaign's done gates as a formation would, and changes nothing. A red gate is no failure of the try. */
export function tryDoneGates(project: PinnedProject, name: string): Promise<Validation> {
  const { run } = project;
  const dryRun = () => tried('dry run: no gate ran', []);
  return run.step({ name: 'Try Done Gates', dryRun }, async (step) => {
    const campaign = await step.once('campaign', () => getCampaign(run.context, name));
    if (campaign.project !== project.name)
      throw precondition(`campaign '${name}' belongs to ${campaign.project}; try its gates for that project`);
    const results = await runDoneGates(step, 'try', campaign, await pinTrunks(project, step, campaign));
    return tried(judgeTrial(results, { hasBegun: countsOf(campaign).cycles_landed > 0 }).summary, results);
  });
}
