// Whether evidence that is sound and new enough also bears on the loop or finding that it would close.
import type { Receipt } from '../receipts/receipt';
import { listSome } from '../text';
import type { CheckedWork } from './evidence';
import { parseQuery } from './query';
import { type Finding, type OpenLoop, refOf } from './records';

export interface Closing {
  target: OpenLoop | Finding;
  transition: 'resolve' | 'dismiss';
  reason?: string;
  /** The checks whose failure confirmed the target. */
  failedChecks: readonly string[];
  /** The tree of the checkout as it stands, where that is known. */
  presentTree?: string;
}

/** What a proof is of: checks, perhaps those of a task, or an agent's report. */
export interface Subject {
  receipt?: Receipt;
  work?: CheckedWork;
  report?: string;
}

const CLOSABLE_ID = /\b(?:loop|fnd)_[0-9a-f]{24}\b/g;

/** Four letters stand for a word's stem. That errs towards seeing a link, which only lets the other rules decide. */
const stemsOf = (text: string) => parseQuery(text).subjects.map((word) => word.slice(0, 4));

function shareSubject(one: string, other: string): boolean {
  const stems = new Set(stemsOf(one));
  return stemsOf(other).some((stem) => stems.has(stem));
}

/** Why a proof has no bearing, in words that follow "is". */
export function irrelevanceOf(closing: Closing, { receipt, work, report = '' }: Subject): string | undefined {
  const { target, failedChecks, presentTree } = closing;
  if (!receipt) {
    const named: string[] = report.match(CLOSABLE_ID) ?? [];
    return named.length > 0 && !named.includes(target.id)
      ? `about ${named[0]}, and does not name ${target.id}`
      : undefined;
  }
  if (work && work.fate !== 'landed') return `for the work of ${work.id}, which is ${work.fate}`;
  const unproven = failedChecks.filter(
    (name) => !receipt.checks.some((each) => each.name === name && each.passed),
  );
  if (unproven.length > 0)
    return `without a pass of ${listSome(unproven)}, whose failure confirmed ${refOf(target)}`;
  if (target.kind === 'finding' && closing.transition === 'dismiss')
    return irrelevanceToDismissal(closing, target, receipt, work);
  if (receipt.tree === target.tree)
    return `from the very tree that ${refOf(target)} was raised on, so nothing has changed since`;
  return !work && presentTree !== undefined && presentTree === target.tree
    ? `for another tree, and this checkout is still as it was when ${refOf(target)} was raised`
    : undefined;
}

/** Checks pass beside most true findings, so a pass alone cannot show that one is wrong. */
function irrelevanceToDismissal(
  { reason = '', failedChecks, presentTree }: Closing,
  finding: Finding,
  receipt: Receipt,
  work: CheckedWork | undefined,
): string | undefined {
  const said = [finding.statement, finding.impact, finding.resolution_condition].join('\n');
  if (work)
    return failedChecks.length > 0 ||
      work.objective.includes(finding.id) ||
      shareSubject(said, work.objective)
      ? undefined
      : `for the work of ${work.id}, whose objective has nothing in common with ${refOf(finding)}`;
  const trees = [finding.tree, presentTree].filter(Boolean);
  if (trees.length > 0 && !trees.includes(receipt.tree))
    return `for neither the tree that ${refOf(finding)} was raised on nor the checkout as it stands; run the checks again`;
  const passed = receipt.checks.filter((check) => check.passed);
  const isNamed = passed.some(({ name, command }) =>
    shareSubject(`${reason}\n${said}`, `${name} ${command}`),
  );
  return failedChecks.length > 0 || isNamed
    ? undefined
    : `for checks that nothing ties to ${refOf(finding)}; say in the reason which of them (${listSome(passed.map(({ name }) => name))}) shows it to be wrong`;
}
