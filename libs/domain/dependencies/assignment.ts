// The tasks that a plan comes to: what each is told, and what its result is held to.

import semver from 'semver';
import { listOf, NONBLANK, oneOf, record } from '../documents/schema';
import { remediationObjective } from '../maintenance/objectives';
import type { Scan } from '../maintenance/scanners';
import { paragraphs } from '../markdown';
import { UPDATE_POLICIES } from '../registry/project';
import { compareText } from '../text';
import { describeHold } from './exceptions';
import { labelOf } from './lockfiles';
import type { ClassifiedDependency, DependencyPlan, UpdatePolicy } from './plan';

/** Where one dependency may go beyond the policy. Only a security fix may pass a hold too. */
interface Grant {
  workspace: string;
  name: string;
  to: string;
  security?: boolean;
}

/** The part of a task's request that its result is classified against. */
export interface DependencyUpdate {
  kind: 'routine' | 'fix' | 'major';
  policy: UpdatePolicy;
  grants: Grant[];
  /** The package of a major. */
  package?: string;
}

export const DEPENDENCY_UPDATE_SCHEMA = record(
  {
    kind: oneOf(['routine', 'fix', 'major']),
    policy: oneOf(UPDATE_POLICIES),
    grants: listOf(
      record({ workspace: NONBLANK, name: NONBLANK, to: NONBLANK }, { security: { type: 'boolean' } }),
    ),
  },
  { package: NONBLANK },
);

export interface Assignment {
  prompt: string;
  dependency_update: DependencyUpdate;
}

interface Move {
  of: ClassifiedDependency;
  to: string;
  advisories?: string[];
}

const listMoves = (moves: readonly Move[]) =>
  moves
    .map(({ of, to, advisories }) => {
      const ends = advisories ? `, which ends ${advisories.join(', ')}` : '';
      return `- ${labelOf(of)}: ${of.locked} to ${to}${ends}`;
    })
    .join('\n');

const listHolds = ({ holds }: DependencyPlan) =>
  holds.length > 0 &&
  `Move none of these beyond its hold, unless that move is listed, and downgrade none:\n${holds.map((hold) => `- ${hold.package} is ${describeHold(hold)}`).join('\n')}`;

const grantsOf = (moves: readonly Move[]): Grant[] =>
  moves.map(({ of: { workspace, name }, to, advisories }) => ({
    workspace,
    name,
    to,
    security: advisories && true,
  }));

const fixOf = (of: ClassifiedDependency): Move[] => (of.fix ? [{ of, ...of.fix }] : []);

/** Nothing, if there is nothing to update. */
export function routineUpdate(plan: DependencyPlan): Assignment | undefined {
  const moves = plan.dependencies.flatMap((of) => (of.update_to ? { of, to: of.update_to } : []));
  if (moves.length === 0) return undefined;
  const how =
    plan.policy === 'patch' ? 'Change only the lockfile.' : 'Raise a declared range where it must be.';
  return {
    prompt: paragraphs(
      'Update dependencies',
      `Make exactly these moves, and move no other direct dependency. ${how} If one breaks the checks and cannot be made good, leave it out and say so.`,
      listMoves(moves),
      listHolds(plan),
    ),
    dependency_update: { kind: 'routine', policy: plan.policy, grants: [] },
  };
}

/** For the findings that no major's own task will end. Nothing, if there are none. */
export function securityFix(plan: DependencyPlan, scan: Scan): Assignment | undefined {
  const fixes = plan.dependencies.flatMap(fixOf);
  const moves = fixes.filter(({ of }) => !of.fix?.is_major);
  const ends = (some: readonly Move[], id: string) => some.some(({ advisories }) => advisories?.includes(id));
  const findings = scan.findings.filter(({ id }) => ends(moves, id) || !ends(fixes, id));
  if (findings.length === 0) return undefined;
  const update_policy = plan.policy === 'major' ? 'minor' : plan.policy;
  return {
    prompt: paragraphs(
      remediationObjective({ update_policy }, { ...scan, findings }),
      moves.length > 0 && `Make these moves, even where they pass that policy:\n${listMoves(moves)}`,
      listHolds(plan),
    ),
    dependency_update: { kind: 'fix', policy: plan.policy, grants: grantsOf(moves) },
  };
}

export const isSecurityFix = ({ dependency_update }: Assignment) =>
  dependency_update.grants.some(({ security }) => security);

/** One for each package, in all of its workspaces: security fixes first, and then by name. */
export function majorUpdates(plan: DependencyPlan): Assignment[] {
  const packages = [...new Set(plan.dependencies.map((each) => each.package))].sort(compareText);
  return packages
    .flatMap((name): Assignment[] => {
      const uses = plan.dependencies.filter((each) => each.package === name);
      const fixes = uses.filter(({ fix }) => fix?.is_major).flatMap(fixOf);
      const moves =
        fixes.length > 0 ? fixes : uses.flatMap((of) => (of.major_to ? { of, to: of.major_to } : []));
      const [newest] = moves.map(({ to }) => to).sort((a, b) => semver.compare(b, a));
      if (newest === undefined) return [];
      const prompt = paragraphs(
        `Upgrade ${name} to ${newest}`,
        'This is a new major version. Read what it changes, and adapt the code. Take no other direct dependency to a new major; if one must move with it, ask the owner.',
        listMoves(moves),
        listHolds(plan),
      );
      const grants = grantsOf(moves);
      return [{ prompt, dependency_update: { kind: 'major', policy: plan.policy, package: name, grants } }];
    })
    .sort((a, b) => Number(isSecurityFix(b)) - Number(isSecurityFix(a)));
}
