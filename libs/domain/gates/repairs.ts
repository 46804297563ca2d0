import { sha256 } from '../ids';
import type { SandboxAccess } from '../sandbox/access';
import { failedRequired, type GateResult } from './gate';

/** What differs between two runs of the same failure. */
const NOISE = [
  /\d{4}-\d\d-\d\d[T _]\d\d[:_]\d\d[:_]\d\d(?:[._,]\d+)?Z?|\b\d\d?:\d\d:\d\d(?:\.\d+)?/g,
  /\b(?:\d+(?:[.,]\d+)? ?(?:[nuµm]?s|secs?|seconds?|milliseconds?|m|mins?|minutes?)(?![a-z]) ?)+/gi,
  /\b(?:duration|elapsed|time|took)\w*\W{1,3}\d+(?:\.\d+)?/gi,
  /, estimated/g,
  // Work that adds tests which pass has not changed the failure.
  /^\s*(?:[✓✔√]|PASS\b|ok\b).*|^.*(?:\.\.\. ok|\bPASSED)\b.*/gm,
  /\b\d+ (?:passed|passing|total)\b|\b(?:tests|suites|pass|running|collected|Ran) \d+/g,
  /(?:\/private)?\/(?:tmp|var\/tmp|var\/folders)\/[^\s'":)]+/g,
  // Each workspace has a folder of its own.
  /(?<![\w.])\/(?:[\w.@+-]+\/)+/g,
  /\btmp[.-]?\w{6,}/g,
  /\b0x[0-9a-f]{6,}\b|\(node:\d+\)|\bpid[ =:]+\d+/gi,
];

/** Its lines are sorted, since tests that run in parallel report in any order. */
function essenceOf({ name, exit_code, output }: GateResult): string {
  const lines = NOISE.reduce((text, noise) => text.replace(noise, ''), output)
    .split('\n')
    .map((line) => line.replace(/\(\)/g, '').replace(/\s+/g, ' ').trim());
  return JSON.stringify([name, exit_code, lines.filter(Boolean).sort()]);
}

export function sameFailure(before: readonly GateResult[], after: readonly GateResult[]): boolean {
  const essence = (results: readonly GateResult[]) => failedRequired(results).map(essenceOf).join();
  return essence(before) === essence(after);
}

/** How a check did on untouched trunk. `passed` is unset if it could not be run there. */
export interface TrunkTrial {
  name: string;
  passed?: boolean;
  /** Tells its failure from another. */
  failure?: string;
  refused?: SandboxAccess;
}

export const trialOf = (result: GateResult): TrunkTrial => ({
  name: result.name,
  passed: result.passed,
  refused: result.refused,
  failure: result.passed ? undefined : sha256(essenceOf(result)).slice(0, 16),
});

/** Whether the work fails, and only in the very way that trunk does. */
function failsAsTrunkDoes(results: readonly GateResult[], trials: readonly TrunkTrial[]): boolean {
  const failed = failedRequired(results).map(trialOf);
  return failed.length > 0 && failed.every((own) => trials.some(({ failure }) => failure === own.failure));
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

interface Failures {
  /** The results before the last turn, if that was a repair. */
  before?: readonly GateResult[];
  after: readonly GateResult[];
  changedTree: boolean;
  trials: readonly TrunkTrial[];
  /** The project is known to have a red trunk. */
  isHeld?: boolean;
}

/** Whether another turn would be money lost, and whether that is trunk's fault. */
export function judgeFailures({ before, after, changedTree, trials, isHeld }: Failures): {
  futile?: true;
  trunk_is_red?: true;
} {
  if (failedRequired(after).length === 0) return {};
  const unchanged = before !== undefined && sameFailure(before, after);
  const asOnTrunk = failsAsTrunkDoes(after, trials);
  const futile =
    (unchanged && (!changedTree || redOnTrunk(after, trials).length > 0)) || (isHeld && asOnTrunk);
  const isTrunks = asOnTrunk || (unchanged && failsOnlyWhereTrunkDoes(after, trials));
  return { futile: futile || undefined, trunk_is_red: isTrunks || undefined };
}

/** Whether every check that the work fails is red on trunk too. */
export function failsOnlyWhereTrunkDoes(
  results: readonly GateResult[],
  trials: readonly TrunkTrial[],
): boolean {
  const red = redOnTrunk(results, trials);
  return red.length > 0 && red.length === failedRequired(results).length;
}
