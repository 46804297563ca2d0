import { posix } from 'node:path';
import { parseDocument } from '../documents/json-document';
import { conform, listOf, NONBLANK, type Schema } from '../documents/schema';
import { invalid } from '../errors';
import type { Command, Gate, GateConfig, GateDefinition } from './gate';

export const PROJECT_FILE = '.foundry/project.json';
export const HONE_GATES_FILE = '.hone-gates.json';
export const GATE_FILES = [PROJECT_FILE, HONE_GATES_FILE];

export const leavesFolder = (path: string) =>
  posix.isAbsolute(path) || posix.normalize(path).split('/')[0] === '..';

const DEFAULT_TIMEOUT_SECS = 600;
const DEFAULT_REPAIRS = 2;

const COMMAND: Schema = { type: ['string', 'array'], pattern: '\\S', minItems: 1, items: { type: 'string' } };

const gateList = (timeout: Schema) =>
  listOf({
    type: 'object',
    required: ['name', 'command'],
    properties: {
      name: { ...NONBLANK, maxLength: 200 },
      command: COMMAND,
      fix_command: COMMAND,
      cwd: NONBLANK,
      timeout,
      required: { type: 'boolean' },
      environment: listOf(NONBLANK),
    },
  });

const CHECKS = gateList({ type: 'integer', minimum: 1, maximum: 3600 });

const PROJECT_SCHEMA: Schema = {
  type: 'object',
  properties: {
    name: { type: 'string' },
    checks: CHECKS,
    setup: listOf(COMMAND),
    repairs: { type: 'integer', minimum: 0, maximum: 20 },
  },
};

const HONE_SCHEMA: Schema = {
  type: 'object',
  required: ['gates'],
  properties: { gates: gateList({ type: 'integer', minimum: 1 }) },
};

interface ProjectFile {
  checks?: GateDefinition[];
  setup?: Command[];
  repairs?: number;
}

/**
 * Picks a project's checks: from the project file, else the hone file, else its registry entry.
 * `files` holds the bytes of those GATE_FILES that are committed.
 */
export function resolveGateConfig(
  files: Readonly<Record<string, Uint8Array | undefined>>,
  registered: Pick<ProjectFile, 'checks' | 'setup'> = {},
): GateConfig {
  const projectBytes = files[PROJECT_FILE];
  const honeBytes = files[HONE_GATES_FILE];
  const own = projectBytes ? parseDocument<ProjectFile>(PROJECT_FILE, projectBytes, PROJECT_SCHEMA) : {};
  const [source, definitions] = own.checks?.length
    ? [PROJECT_FILE, own.checks]
    : honeBytes
      ? [
          HONE_GATES_FILE,
          parseDocument<{ gates: GateDefinition[] }>(HONE_GATES_FILE, honeBytes, HONE_SCHEMA).gates,
        ]
      : [
          'registry',
          conform<GateDefinition[]>("the registry entry's checks", CHECKS, registered.checks ?? []),
        ];
  checkGates(source, definitions);
  return {
    source,
    gates: definitions.map(withDefaults),
    setup: own.setup ?? registered.setup ?? [],
    repairs: own.repairs ?? DEFAULT_REPAIRS,
  };
}

export function checkGateDefinitions(source: string, definitions: GateDefinition[]): void {
  checkGates(source, conform<GateDefinition[]>(source, CHECKS, definitions));
}

function checkGates(source: string, definitions: readonly GateDefinition[]): void {
  const names = new Set<string>();
  for (const { name, cwd = '.' } of definitions) {
    if (names.has(name)) throw invalid(`${source}: two checks are named "${name}"; rename one`);
    names.add(name);
    if (leavesFolder(cwd)) {
      throw invalid(`${source}: the cwd of check "${name}" leaves the repository; use a path inside it`);
    }
  }
}

function withDefaults({
  name,
  command,
  fix_command,
  cwd,
  timeout,
  required,
  environment,
}: GateDefinition): Gate {
  return {
    name,
    command,
    fix_command,
    cwd: cwd ?? '.',
    timeout: timeout ?? DEFAULT_TIMEOUT_SECS,
    required: required ?? true,
    environment,
  };
}
