import { parseDocument } from '../../documents/json-document';
import { listOf, NONBLANK, record, type Schema } from '../../documents/schema';
import { invalid } from '../../errors';
import { sha256 } from '../../ids';
import { canonicalJson } from '../../json';
import { findNamed } from '../../text';
import { ROLES_FILE } from '../paths';

export const SANDBOXES = ['read-only', 'workspace-write'] as const;

/** A specialist's policy. The sandbox is a request to whoever plays the role, and is not enforced. */
export interface Role {
  name: string;
  description: string;
  sandbox: (typeof SANDBOXES)[number];
  instructions: string;
}

const ROLE = record({
  name: { ...NONBLANK, maxLength: 200 },
  description: NONBLANK,
  sandbox: { enum: SANDBOXES },
  instructions: NONBLANK,
});
const SCHEMA: Schema = {
  type: 'object',
  required: ['roles'],
  properties: { schema_version: { type: 'integer' }, roles: listOf(ROLE) },
};

export function parseRoles(bytes: Uint8Array): Role[] {
  const { roles } = parseDocument<{ roles: Role[] }>(ROLES_FILE, bytes, SCHEMA);
  const repeated = roles.find(({ name }, index) => roles.findIndex((other) => other.name === name) < index);
  if (repeated) throw invalid(`${ROLES_FILE}: two roles are named "${repeated.name}"; rename one`);
  return roles.map(({ name, description, sandbox, instructions }) => ({
    name,
    description,
    sandbox,
    instructions,
  }));
}

export const policyHashOf = (role: Role) => sha256(canonicalJson(role));

/** `field` says where the name was given. */
export const roleNamed = (roles: readonly Role[], name: string, field: string) =>
  findNamed(roles, name, (hint) =>
    invalid(
      `${field} is "${name}", which ${ROLES_FILE} lacks${hint}; \`foundry work specialists\` lists the roles`,
    ),
  );
