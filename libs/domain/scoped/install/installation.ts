import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { replaceValue } from '../../connect/json-members';
import { PROJECT_FILE } from '../../gates/definitions';
import { sha256 } from '../../ids';
import { ROLES_FILE, RUNTIME_FILE } from '../paths';
import { DEFAULT_ROLES } from '../roles/catalog';
import { policyHashOf, type Role } from '../roles/role';

/** The install marker. */
export interface Runtime {
  version: 1;
  /** The hash of each built-in role as it was installed. One that still has it is Foundry's to update. */
  roles?: Record<string, string>;
}

/** A file's new text, and the hash of the bytes that it may replace. */
export interface Write {
  path: string;
  replaces: string | null;
  text: string;
}

export interface Present {
  name: string;
  hasProject: boolean;
  roles?: { text: string; sha256: string; parsed: Role[] };
  runtime?: { value: Runtime; sha256: string };
}

const json = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

/** Brings the catalog up to date, but for roles that the owner has edited, added or deleted. */
function updatedRoles(text: string, roles: readonly Role[], installed: Record<string, string>): string {
  const nodeAt = (source: string, ...path: (string | number)[]) => {
    const tree = parseTree(source, [], { allowTrailingComma: true });
    return tree && findNodeAtLocation(tree, ['roles', ...path]);
  };
  let updated = text;
  for (const [index, role] of roles.entries()) {
    const newest = DEFAULT_ROLES.find(({ name }) => name === role.name);
    const node = nodeAt(updated, index);
    if (
      node &&
      newest &&
      installed[role.name] === policyHashOf(role) &&
      policyHashOf(newest) !== policyHashOf(role)
    )
      updated = replaceValue(updated, node, newest);
  }
  const added = DEFAULT_ROLES.filter(
    ({ name }) => !(name in installed) && !roles.some((role) => role.name === name),
  );
  const list = nodeAt(updated);
  if (added.length === 0 || !list) return updated;
  // At the front, where no trailing comma or comment can be in the way.
  const entries = added
    .map((role) => `\n${JSON.stringify(role, null, 2)}`.replaceAll('\n', '\n    '))
    .join(',');
  return `${updated.slice(0, list.offset + 1)}${entries}${roles.length > 0 ? ',' : ''}${updated.slice(list.offset + 1)}`;
}

/** What makes a workspace complete and current. The marker comes last. */
export function installationWrites({ name, hasProject, roles, runtime }: Present): Write[] {
  const catalog = roles
    ? updatedRoles(roles.text, roles.parsed, runtime?.value.roles ?? {})
    : json({ schema_version: 1, roles: DEFAULT_ROLES });
  const marker = json({
    ...runtime?.value,
    version: 1,
    roles: Object.fromEntries(DEFAULT_ROLES.map((role) => [role.name, policyHashOf(role)])),
  });
  return [
    ...(hasProject ? [] : [{ path: PROJECT_FILE, replaces: null, text: json({ name, checks: [] }) }]),
    ...(catalog === roles?.text
      ? []
      : [{ path: ROLES_FILE, replaces: roles?.sha256 ?? null, text: catalog }]),
    ...(sha256(marker) === runtime?.sha256
      ? []
      : [{ path: RUNTIME_FILE, replaces: runtime?.sha256 ?? null, text: marker }]),
  ];
}
