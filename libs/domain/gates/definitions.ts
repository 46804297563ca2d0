import { posix } from 'node:path';
import { parseDocument } from '../documents/json-document';
import { between, conform, listOf, NONBLANK, record, type Schema } from '../documents/schema';
import { invalid } from '../errors';
import { ACCESS_SCHEMA, committedAccess, type SandboxAccess } from '../sandbox/access';
import { type Command, type Gate, type GateConfig, type GateDefinition, sameCommands } from './gate';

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
      inputs: listOf(NONBLANK),
      test_report: NONBLANK,
      retries: between(0, 10),
      exclusive: { type: 'boolean' },
    },
  });

const CHECKS = gateList(between(1, 3600));

const PROJECT_SCHEMA: Schema = {
  type: 'object',
  properties: {
    name: { type: 'string' },
    checks: CHECKS,
    setup: listOf(COMMAND),
    setup_inputs: listOf(NONBLANK),
    ci: { type: 'boolean' },
    copy: listOf(NONBLANK),
    cache: listOf(NONBLANK),
    commit_template: { type: 'string', maxLength: 2000 },
    repairs: between(0, 20),
    mend_trunk: { type: 'boolean' },
    sandbox: ACCESS_SCHEMA,
    guard_tests: { type: 'boolean' },
    max_file_mb: { type: 'integer', minimum: 1 },
    max_new_files: { type: 'integer', minimum: 1 },
    allow_secrets: listOf(NONBLANK),
  },
};

const HONE_SCHEMA = record({ gates: gateList({ type: 'integer', minimum: 1 }) });

interface ProjectFile
  extends Pick<GateConfig, 'guard_tests' | 'max_file_mb' | 'max_new_files' | 'allow_secrets'> {
  sandbox?: SandboxAccess;
  checks?: GateDefinition[];
  setup?: Command[];
  setup_inputs?: string[];
  ci?: boolean;
  repairs?: number;
  mend_trunk?: boolean;
  copy?: string[];
  cache?: string[];
  commit_template?: string;
}

/**
 * Picks a project's checks: from the project file, else the hone file, else its registry entry.
 * `files` holds the bytes of those GATE_FILES that are committed.
 */
export function resolveGateConfig(
  files: Readonly<Record<string, Uint8Array | undefined>>,
  registered: Pick<ProjectFile, 'checks' | 'setup' | 'setup_inputs' | 'copy'> = {},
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
  const copy = own.copy
    ? repositoryPaths(PROJECT_FILE, 'copy', own.copy)
    : repositoryPaths('the registry entry', 'copy', registered.copy ?? []);
  const inputs = setupInputs(own, registered);
  return {
    source,
    gates: definitions.map(withDefaults).map((gate) => (own.ci === false ? withOwnCi(gate) : gate)),
    setup: own.setup ?? registered.setup ?? [],
    ...(inputs.length > 0 && { setup_inputs: inputs }),
    ...(own.ci === false && { ci: false }),
    repairs: own.repairs ?? DEFAULT_REPAIRS,
    ...(own.mend_trunk && { mend_trunk: true }),
    sandbox_access: own.sandbox && committedAccess(PROJECT_FILE, own.sandbox),
    guard_tests: own.guard_tests,
    max_file_mb: own.max_file_mb,
    max_new_files: own.max_new_files,
    allow_secrets: own.allow_secrets?.map(gitSpelling),
    ...(copy.length > 0 && { copy }),
    ...(own.cache && { cache: repositoryPaths(PROJECT_FILE, 'cache', own.cache) }),
    ...(own.commit_template !== undefined && { commit_template: checkedTemplate(own.commit_template) }),
  };
}

/** The registry's inputs are those of the registry's commands, and say nothing about others that trunk commits. */
function setupInputs(own: ProjectFile, registered: ProjectFile): string[] {
  if (own.setup_inputs) return repositoryPaths(PROJECT_FILE, 'setup_inputs', own.setup_inputs);
  if (own.setup && registered.setup && !sameCommands(own.setup, registered.setup)) return [];
  return repositoryPaths('the registry entry', 'setup_inputs', [registered.setup_inputs ?? []].flat());
}

/** A check that lists a variable gets Foundry's own value of it, or none. */
const withOwnCi = (gate: Gate): Gate => ({ ...gate, environment: [...(gate.environment ?? []), 'CI'] });

const UNUSABLE_PATH = {
  copy: 'cannot be copied; name an ignored file or folder',
  cache: 'cannot be cached; name an ignored file or folder',
  setup_inputs: 'cannot be in setup_inputs; name the tracked files that setup reads',
};

/** The paths under one key of a project's settings, as git spells them. */
export function repositoryPaths(
  source: string,
  key: keyof typeof UNUSABLE_PATH,
  given: readonly string[],
): string[] {
  const paths = given.map((text) => {
    const path = gitSpelling(text);
    if (leavesFolder(path) || path.startsWith('~/'))
      throw invalid(`${source}: "${text}" in ${key} leaves the repository; use a path inside it`);
    if (path === '.' || /(^|\/)\.git(\/|$)|\0/i.test(path))
      throw invalid(`${source}: "${text}" ${UNUSABLE_PATH[key]}`);
    return path;
  });
  return [...new Set(paths)];
}

function checkedTemplate(template: string): string {
  const unknown = /\{(?!(?:subject|type|item)\})\w+\}/.exec(template)?.[0];
  if (unknown)
    throw invalid(`${PROJECT_FILE}: commit_template has ${unknown}; use {subject}, {type} or {item}`);
  if (!template.trim().split('\n')[0]?.includes('{subject}'))
    throw invalid(`${PROJECT_FILE}: commit_template has no {subject} in its first line; add it`);
  return template;
}

export function checkGateDefinitions(source: string, definitions: GateDefinition[]): void {
  checkGates(source, conform<GateDefinition[]>(source, CHECKS, definitions));
}

function checkGates(source: string, definitions: readonly GateDefinition[]): void {
  const names = new Set<string>();
  for (const { name, cwd = '.', inputs = [], test_report = '.' } of definitions) {
    if (names.has(name)) throw invalid(`${source}: two checks are named "${name}"; rename one`);
    names.add(name);
    if (leavesFolder(cwd)) {
      throw invalid(`${source}: the cwd of check "${name}" leaves the repository; use a path inside it`);
    }
    const outside = [...inputs, test_report].map(gitSpelling).find(leavesFolder);
    if (outside)
      throw invalid(
        `${source}: "${outside}" in check "${name}" leaves the repository; use a path from its root`,
      );
    // A report is left out of the fingerprint, which must not happen to these.
    if (test_report !== '.' && [...GATE_FILES, ...inputs.map(gitSpelling)].includes(gitSpelling(test_report)))
      throw invalid(
        `${source}: the test_report of check "${name}" is a file that the check rests on; name one for the report alone`,
      );
  }
}

const gitSpelling = (path: string) => posix.normalize(path.trim()).replace(/(?<=.)\/$/, '');

function withDefaults({
  name,
  command,
  fix_command,
  cwd,
  timeout,
  required,
  environment,
  inputs,
  test_report,
  retries,
  exclusive,
}: GateDefinition): Gate {
  return {
    name,
    command,
    fix_command,
    cwd: cwd ?? '.',
    timeout: timeout ?? DEFAULT_TIMEOUT_SECS,
    required: required ?? true,
    environment,
    ...(inputs && { inputs: inputs.map(gitSpelling) }),
    ...(test_report && { test_report: gitSpelling(test_report) }),
    ...(retries !== undefined && { retries }),
    ...(exclusive && { exclusive }),
  };
}
