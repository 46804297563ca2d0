import type { GateResult } from '../gates/gate';
import { listSome } from '../text';
import { type Judgement, mayLand } from './verdict';

/** The key of a verdict by which a reviewer says that the objective calls for the changes to tests. */
export const AFFIRMATION = 'test_changes_intended';

/** Work that passes its checks only with its own changes to tests or to their settings. */
export interface Weakening {
  paths: string[];
  /** Of those paths. It is cut short if it is long. */
  diff: string;
  /** The checks that fail with trunk's versions. */
  failures: GateResult[];
}

interface Answer {
  affirms: boolean;
  /** A reviewer that was written before the key existed could never give it. */
  knowsKey: boolean;
}

/** The verdict that stands. Unaffirmed changes go to the owner where tests are guarded, and land with a warning elsewhere. */
export function judgeWeakening(
  verdict: Judgement,
  { paths, failures }: Weakening,
  { affirms, knowsKey }: Answer,
  guardTests: boolean | undefined,
): Judgement {
  const weakened = { paths: paths.slice(0, 50), affirmed: affirms };
  if (!mayLand(verdict)) return verdict;
  if (affirms || !(guardTests ?? knowsKey)) return { ...verdict, weakened };
  return {
    verdict: 'blocked_on_decision',
    finding: `${listSome(failures.map(({ name }) => name))} passes only with the work's changes to ${listSome(paths)}, and no reviewer has said that the objective calls for them`,
    options: ['accept them, with foundry queue land', 'send it back, with foundry queue resume'],
    failure_kind: 'tests_weakened',
    remarks: verdict.remarks,
    weakened,
  };
}
