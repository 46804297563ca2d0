import { failedRequired, type GateResult } from './gate';

/** What differs between two runs of the same failure. */
const NOISE = [
  /\d{4}-\d\d-\d\d[T _]\d\d[:_]\d\d[:_]\d\d(?:[._,]\d+)?Z?|\b\d\d?:\d\d:\d\d(?:\.\d+)?/g,
  /\b(?:\d+(?:[.,]\d+)? ?(?:[nuµm]?s|secs?|seconds?|milliseconds?|m|mins?|minutes?)(?![a-z]) ?)+/gi,
  /\b(?:duration|elapsed|time|took)\w*\W{1,3}\d+(?:\.\d+)?/gi,
  /, estimated/g,
  /(?:\/private)?\/(?:tmp|var\/tmp|var\/folders)\/[^\s'":)]+/g,
  /\btmp[.-]?\w{6,}/g,
  /\b0x[0-9a-f]{6,}\b|\(node:\d+\)|\bpid[ =:]+\d+/gi,
];

/** Its lines are sorted, since tests that run in parallel report in any order. */
function essenceOf({ name, exit_code, output }: GateResult): string {
  const lines = NOISE.reduce((text, noise) => text.replace(noise, ''), output)
    .split('\n')
    .map((line) => line.replace(/\(\)/g, '').replace(/\s+/g, ' ').trim());
  return JSON.stringify([name, exit_code, lines.sort()]);
}

export function sameFailure(before: readonly GateResult[], after: readonly GateResult[]): boolean {
  const essence = (results: readonly GateResult[]) => failedRequired(results).map(essenceOf).join();
  return essence(before) === essence(after);
}

/** How a check did on untouched trunk. `passed` is unset if it could not be run there. */
export interface TrunkTrial {
  name: string;
  passed?: boolean;
}

/** What the trials ran on. A follow-up starts from its pull request's branch, which may be red where trunk is not. */
export const trialGround = (followsUp?: string) =>
  followsUp === undefined ? 'untouched trunk' : "the pull request's untouched branch";

/** The names of those failed checks that fail on trunk as well. */
export function redOnTrunk(results: readonly GateResult[], trials: readonly TrunkTrial[] = []): string[] {
  return failedRequired(results)
    .map(({ name }) => name)
    .filter((name) => trials.some((trial) => trial.name === name && trial.passed === false));
}

export function deservesRepair(
  { required_passed, retry_count, futile }: { required_passed: boolean; retry_count: number; futile?: true },
  mostRepairs: number,
): boolean {
  return !required_passed && !futile && retry_count < mostRepairs;
}

interface Repair {
  before: readonly GateResult[];
  after: readonly GateResult[];
  changedTree: boolean;
  trials: readonly TrunkTrial[];
}

/** Whether a repair has shown that another would be money lost. */
export function repairWasFutile({ before, after, changedTree, trials }: Repair): boolean {
  if (failedRequired(after).length === 0 || !sameFailure(before, after)) return false;
  return !changedTree || redOnTrunk(after, trials).length > 0;
}
