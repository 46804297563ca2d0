import { sha256 } from '../ids';
import { canonicalJson } from '../json';
import { listSome } from '../text';
import { type ArtifactName, type Contract, designRoleOf, researchRoleOf } from './contract';
import type { FileRef, FrozenFile } from './paths';
import type { DesignReport } from './preparation/design';
import type { ResearchReport } from './preparation/research';
import type { Capture } from './preparation/sources';

import { policyHashOf, type Role } from './roles/role';
import type { Loaded } from './run';

/** What a record was made from: a hash for each thing, under a name that people can read. */
export type Binding = Record<string, string>;

/** A specialist's report, with what it was made from and the copies that belong to it. */
export interface Artifact<Report> {
  version: 1;
  run_id: string;
  recorded_at: string;
  binding: Binding;
  report: Report;
  files: FrozenFile[];
  /** On a Design: the approval of the Plan that it was made under. */
  plan_approval?: { revision: string; sha256: string };
}

interface Reports {
  sources: Capture;
  research: ResearchReport;
  design: DesignReport;
}

export type Artifacts = { [Name in ArtifactName]: Loaded<Artifact<Reports[Name]>> };

export interface ArtifactState {
  status: 'missing' | 'invalid' | 'stale' | 'current';
  record: FileRef | null;
  problem: string | null;
}

export const hashOf = (value: unknown) => sha256(canonicalJson(value ?? null));

export const changedParts = (before: Binding, now: Binding) =>
  [...new Set([...Object.keys(before), ...Object.keys(now)])].filter((part) => before[part] !== now[part]);

export function bindingOf(
  name: ArtifactName,
  specSha256: string,
  contract: Contract,
  roles: readonly Role[],
): Binding {
  const role = roles.find(
    (each) => each.name === (name === 'design' ? designRoleOf : researchRoleOf)(contract),
  );
  const { sources, research } = contract.preparation ?? {};
  const common = { 'the specification': specSha256, 'the role policy': role ? policyHashOf(role) : '' };
  if (name === 'sources') return common;
  if (name === 'research') return { ...common, 'the capture': sources?.sha256 ?? '' };
  const criteria = contract.criteria.map(({ id, requirement }) => [id, requirement]);
  return {
    ...common,
    'the Research': research?.sha256 ?? '',
    'the plan': hashOf(contract.plan),
    'the criteria': hashOf(criteria),
  };
}

/** Each artifact is only as good as the one that it was made from. */
export function artifactStates(
  artifacts: Artifacts,
  specSha256: string,
  contract: Contract,
  roles: readonly Role[],
): Record<ArtifactName, ArtifactState> {
  const stateOf = (name: ArtifactName, earlier?: ArtifactState): ArtifactState => {
    const record = contract.preparation?.[name] ?? null;
    const loaded = artifacts[name];
    if (!record) return { status: 'missing', record, problem: null };
    if (loaded.status !== 'ok') return { status: 'invalid', record, problem: loaded.problem };
    if (earlier?.status === 'invalid')
      return { status: name === 'research' ? 'invalid' : 'stale', record, problem: earlier.problem };
    const changed = changedParts(loaded.value.binding, bindingOf(name, specSha256, contract, roles));
    if (changed.length > 0)
      return { status: 'stale', record, problem: `${listSome(changed)} changed since it was made` };
    if (earlier && earlier.status !== 'current') return { status: 'stale', record, problem: earlier.problem };
    return { status: 'current', record, problem: null };
  };
  const sources = stateOf('sources');
  const research = stateOf('research', sources);
  return { sources, research, design: stateOf('design', research) };
}
