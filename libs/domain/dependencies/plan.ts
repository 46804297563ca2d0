// Which dependency moves to which version.

import semver from 'semver';
import { conform, oneOf, openRecord } from '../documents/schema';
import type { Advisory } from '../maintenance/scanners';
import { UPDATE_POLICIES } from '../registry/project';
import { didYouMean } from '../text';
import { type DependencyHold, holdAgainst, holdsOn, inForce } from './exceptions';
import { type Dependency, isClassifiable, labelOf } from './lockfiles';
import { isMajorStep, isWithin, type Listing, newerThan } from './versions';

export type UpdatePolicy = (typeof UPDATE_POLICIES)[number];

/** A slip in a registry that was edited by hand must not allow more than was meant. */
export const policyOf = ({ update_policy = 'minor' }: { update_policy?: string }): UpdatePolicy =>
  UPDATE_POLICIES.find((policy) => policy === update_policy) ?? 'patch';

const PREVIEW_REQUEST = openRecord({}, { policy: oneOf(UPDATE_POLICIES) });
export const parsePreviewRequest = (payload: unknown) =>
  conform<{ policy?: UpdatePolicy }>('the preview', PREVIEW_REQUEST, payload ?? {});

export interface ClassifiedDependency extends Dependency {
  status: 'outdated' | 'up_to_date' | 'not_classified';
  /** The registry gave no answer for it. */
  lookup_failed?: true;
  /** Each of these three is set only if it is newer than `locked`. */
  newest_in_range?: string;
  newest_non_major?: string;
  newest_major?: string;
  /** Where the policy and the holds let the routine update take it. */
  update_to?: string;
  /** Likewise, for a task of its own. */
  major_to?: string;
  /** The least move that ends its advisories, whatever the policy. */
  fix?: { to: string; advisories: string[]; is_major: boolean };
  hold?: DependencyHold;
}

export interface DependencyPlan {
  policy: UpdatePolicy;
  dependencies: ClassifiedDependency[];
  /** Those in force. */
  holds: DependencyHold[];
  warnings: string[];
}

export interface DependencyFacts {
  dependencies: readonly Dependency[];
  /** By package. */
  listings: Readonly<Record<string, Listing>>;
  holds: readonly DependencyHold[];
  advisories: readonly Advisory[];
}

export function planUpdates(facts: DependencyFacts, policy: UpdatePolicy, now: number): DependencyPlan {
  const holds = inForce(facts.holds, now);
  const names = facts.dependencies.flatMap((each) => [each.name, each.package]);
  return {
    policy,
    holds,
    dependencies: facts.dependencies.map((each) => classify(each, { ...facts, holds }, policy)),
    warnings: facts.holds.flatMap((hold) => {
      if (!holds.includes(hold)) return `the hold on ${hold.package} ended on ${hold.expires}`;
      if (facts.dependencies.some((each) => holdsOn([hold], each).length > 0)) return [];
      return `the hold on "${hold.package}" names no direct dependency${didYouMean(hold.package, names)}`;
    }),
  };
}

function classify(
  dependency: Dependency,
  facts: DependencyFacts,
  policy: UpdatePolicy,
): ClassifiedDependency {
  if (!isClassifiable(dependency)) return { ...dependency, status: 'not_classified' };
  const { locked, range, package: name } = dependency;
  const listing = (Object.hasOwn(facts.listings, name) && facts.listings[name]) || {
    error: 'trunk gained it after the versions were listed',
  };
  if ('error' in listing)
    return { ...dependency, status: 'not_classified', unclassified: listing.error, lookup_failed: true };

  const newer = newerThan(locked, listing);
  const holds = holdsOn(facts.holds, dependency);
  const isMajor = (version: string) => isMajorStep(locked, version);
  const isInRange = (version: string) => semver.satisfies(version, range);
  const allowed = newer.filter((version) => !holdAgainst(holds, version));
  return {
    ...dependency,
    status: newer.length > 0 ? 'outdated' : 'up_to_date',
    newest_in_range: newer.findLast(isInRange),
    newest_non_major: newer.findLast((version) => !isMajor(version)),
    newest_major: newer.findLast(isMajor),
    update_to: allowed.findLast((version) => !isMajor(version) && (policy !== 'patch' || isInRange(version))),
    major_to: policy === 'major' ? allowed.findLast(isMajor) : undefined,
    fix: leastFix(name, locked, newer, facts.advisories),
    hold: holdAgainst(holds, newer.at(-1) ?? locked) ?? holds[0],
  };
}

/** Being the least, it passes a hold only if no fix lies inside that. */
function leastFix(name: string, locked: string, newer: readonly string[], advisories: readonly Advisory[]) {
  const fixable = advisories.flatMap(({ id, affects = [] }) =>
    affects
      .filter((each) => each.package === name && isWithin(locked, each.range))
      .filter(({ range }) => newer.some((version) => !isWithin(version, range)))
      .map(({ range }) => ({ id, range })),
  );
  const to = newer.find((version) => !fixable.some(({ range }) => isWithin(version, range)));
  if (fixable.length === 0 || to === undefined) return undefined;
  return { to, advisories: [...new Set(fixable.map(({ id }) => id))], is_major: isMajorStep(locked, to) };
}

/** For each package that can be looked up, the oldest version that is locked. */
export function oldestLocked(dependencies: readonly Dependency[]): [name: string, version: string][] {
  const newestFirst = dependencies.filter(isClassifiable).sort((a, b) => semver.compare(b.locked, a.locked));
  return [...new Map(newestFirst.map((each) => [each.package, each.locked]))];
}

export const notClassified = ({ dependencies }: DependencyPlan) =>
  dependencies.flatMap((each) => (each.unclassified ? `${labelOf(each)} (${each.unclassified})` : []));
