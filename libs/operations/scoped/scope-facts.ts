import { decodeText } from '#domain/documents/decode';
import { invalid, messageOf, precondition } from '#domain/errors';
import type { Gate } from '#domain/gates/gate';
import { hashOf } from '#domain/scoped/artifacts';
import { type ArtifactName, parseContract } from '#domain/scoped/contract';
import { ROLES_FILE } from '#domain/scoped/paths';
import { parseRoles, type Role } from '#domain/scoped/roles/role';
import type { Loaded, ScopedRun } from '#domain/scoped/run';
import type { ScopeFacts } from '#domain/scoped/scope';
import { gatesInFolder } from '#host/gates/gate-config';
import type { RunStore } from '#stores/scoped/run-store';
import { load } from '#stores/scoped/sealed';

const withFix = <T>(loaded: Loaded<T>, fix: string): Loaded<T> =>
  loaded.status === 'missing' ? { ...loaded, problem: `${loaded.problem}; ${fix}` } : loaded;

export function loadGates(root: string): Loaded<Gate[]> {
  try {
    const { gates } = gatesInFolder(root);
    return { status: 'ok', value: gates, sha256: hashOf(gates) };
  } catch (error) {
    return { status: 'invalid', problem: messageOf(error) };
  }
}

const loadRoles = (root: string): Loaded<Role[]> =>
  withFix(load(root, ROLES_FILE, parseRoles), 'run `foundry init --update`');

export function rolesOf(root: string): Role[] {
  const roles = loadRoles(root);
  if (roles.status !== 'ok') throw precondition(roles.problem);
  return roles.value;
}

export const loadSpec = (root: string, path: string) =>
  withFix(
    load(root, path, (bytes) => {
      const text = decodeText(path, bytes);
      if (text.trim() === '') throw invalid(`${path} is empty; describe the change in it`);
      return text;
    }),
    'the specification belongs there',
  );

export const loadContract = (root: string, path: string) =>
  withFix(
    load(root, path, (bytes) => parseContract(path, bytes)),
    'the contract belongs there',
  );

/** Reads all that an approval binds to. It asks no git, so it is cheap. */
export function readScopeFacts(runs: RunStore, run: ScopedRun): ScopeFacts {
  const { root } = runs;
  const contract: ScopeFacts['contract'] =
    run.contract === undefined
      ? { status: 'missing', problem: 'the run has no contract' }
      : loadContract(root, run.contract);
  const artifact = <Report>(name: ArtifactName) =>
    runs.loadArtifact<Report>(run.id, 'preparation', name, contract.value?.preparation?.[name]);
  return {
    run,
    spec: loadSpec(root, run.spec),
    gates: loadGates(root),
    roles: loadRoles(root),
    enrollment: runs.enrollment(run.id),
    approval: runs.approval(run.id),
    contract,
    artifacts: { sources: artifact('sources'), research: artifact('research'), design: artifact('design') },
  };
}
