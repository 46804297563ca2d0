// What the agent is told when its work goes back to it.

import { failedRequired, type GateResult } from '../gates/gate';
import { redOnTrunk, trialGround } from '../gates/repairs';
import { fenced, sections } from '../markdown';
import { buildsOnTrunk } from '../pacing/trunk-hold';
import type { WorkItem } from '../work-items/work-item';
import type { GateVerification, Rebased, Repair } from './events';
import { describeResults } from './prompts';

const FAILURE_CONTEXT_LIMIT = 48 * 1024;

export type RepairRequest = Omit<Repair, 'retry_count'>;

export const describeFailures = (results: readonly GateResult[]) =>
  describeResults(failedRequired(results), FAILURE_CONTEXT_LIMIT);

export function repairOfChecks(checks: GateVerification, item: WorkItem): RepairRequest {
  const { results, removed_ignored = [], trunk_trials } = checks;
  const red = redOnTrunk(results, trunk_trials);
  const otherwise = buildsOnTrunk(item)
    ? 'change nothing, and your work will wait for trunk to be mended'
    : 'ask the owner as the rules describe';
  const failure_context = sections(
    describeFailures(results),
    red.length > 0 &&
      `These are red on ${trialGround(item.follows_up)} too, without your change: ${red.join(', ')}. They must pass all the same. If the objective is to make them pass, go on. If the cause lies outside it and is not yours to mend, ${otherwise}.`,
    removed_ignored.length > 0 &&
      `These were deleted before the checks ran, because git ignores them and they would not land: ${removed_ignored.join(', ')}`,
  ).trimEnd();
  return { failure_context };
}

export const repairOfFinding = (diagnosis: string): RepairRequest => ({
  cause: 'finding',
  failure_context: fenced(diagnosis),
});

/** `results` are of the checks on the newer trunk. There are none if the work conflicts with it. */
export function repairOnTrunk({ conflicts, met }: Rebased, results: readonly GateResult[]): RepairRequest {
  const failure_context = sections(
    conflicts.length > 0
      ? `The conflicts are in:\n${fenced(conflicts.join('\n'))}`
      : describeFailures(results),
    met.length > 0 && `The commits that it met, newest first:\n${fenced(met.join('\n'))}`,
  ).trimEnd();
  return { cause: conflicts.length > 0 ? 'conflict' : 'newer_trunk', failure_context };
}
