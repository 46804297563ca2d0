// The result of an update, classified again.

import semver from 'semver';
import { failedStandIn } from '../tasks/judgement';
import type { DependencyUpdate } from './assignment';
import { type DependencyHold, describeHold, holdAgainst, holdsOn } from './exceptions';
import { type Dependency, isClassifiable, labelOf } from './lockfiles';
import { isMajorStep, isWithin, nextMajor } from './versions';

interface Change {
  before: readonly Dependency[];
  after: readonly Dependency[];
  /** Those of trunk that are in force. */
  holds: readonly DependencyHold[];
}

/** Each move that the task was not allowed to make, as a sentence. */
export function findOverreach(update: DependencyUpdate, { before, after, holds }: Change): string[] {
  const twinIn = (others: readonly Dependency[], { workspace, name }: Dependency) =>
    others.find((other) => other.workspace === workspace && other.name === name);
  const removed = update.kind === 'routine' ? before.filter((old) => !twinIn(after, old)) : [];
  return [
    ...removed.map((old) => `${labelOf(old)} was removed, or no longer comes from the registry`),
    ...after.flatMap((now) => {
      const fault = faultOf(update, twinIn(before, now), now, holdsOn(holds, now));
      return fault ? `${labelOf(now)} ${fault}` : [];
    }),
  ];
}

function faultOf(
  update: DependencyUpdate,
  old: Dependency | undefined,
  now: Dependency,
  holds: readonly DependencyHold[],
): string | undefined {
  const isAsDeclared = old?.package === now.package && old.range === now.range;
  if (isAsDeclared && (old.locked === now.locked || !isClassifiable(old))) return undefined;
  if (!isClassifiable(now)) return `can no longer be classified: ${now.unclassified}`;
  if (old?.package !== now.package || !isClassifiable(old)) {
    // A fix or a major may have to replace one package with another.
    if (update.kind === 'routine') return 'was added or replaced, which is no update';
    const hold = holdAgainst(holds, now.locked);
    return hold && `was added at ${now.locked}, but is ${describeHold(hold)}`;
  }
  const [from, to] = [old.locked, now.locked];
  if (!isAsDeclared && !isWithin(to, now.range))
    return `is declared as ${now.range}, but the lockfile has ${to}`;
  const moved = `went from ${from} to ${to}`;
  if (semver.gt(from, to)) return `${moved}, which is a downgrade`;
  if (to !== from && semver.prerelease(to)) return `${moved}, which is a pre-release`;

  const grant = update.grants.find(({ workspace, name }) => workspace === now.workspace && name === now.name);
  const isAsGranted = grant !== undefined && !semver.gt(to, grant.to);
  const hold = to === from || (isAsGranted && grant.security) ? undefined : holdAgainst(holds, to);
  if (hold) return `${moved}, but is ${describeHold(hold)}`;
  const isGranted = isAsGranted || (grant && update.policy !== 'patch' && !isMajorStep(grant.to, to));
  if (!isGranted && isMajorStep(from, to)) return `${moved}, which is a major that this task was not given`;
  if (isAsDeclared && (isGranted || update.policy !== 'patch' || isWithin(to, old.range))) return undefined;
  if (!isGranted && update.policy === 'patch')
    return `${isAsDeclared ? moved : `is now declared as ${now.range}`}, but the policy "patch" keeps it to ${old.range}`;
  // The next install could otherwise make the move that this task may not.
  const beyond = `>=${nextMajor(to)}`;
  const isOpened = semver.intersects(now.range, beyond) && !semver.intersects(old.range, beyond);
  return isOpened ? `is now declared as ${now.range}, which lets in a new major` : undefined;
}

/** Stands for the checks, so that the work goes back to its agent. */
export const refuseOverreach = (faults: readonly string[]) =>
  failedStandIn(
    'dependency policy',
    'foundry deps',
    [
      'The work goes beyond what this update allows. Take these back:',
      ...faults.map((fault) => `- ${fault}`),
    ].join('\n'),
  );
