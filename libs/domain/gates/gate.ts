import { canonicalJson } from '../json';
import type { SandboxAccess } from '../sandbox/access';
import { shellWord } from '../text';

/** A string is run by `sh -c`; a list is run as it stands. */
export type Command = string | string[];

/** A check as people write it. */
export interface GateDefinition {
  name: string;
  command: Command;
  fix_command?: Command;
  cwd?: string;
  timeout?: number;
  required?: boolean;
  environment?: string[];
  /** The paths that it reads, which keeps its evidence honest even where git ignores them. */
  inputs?: string[];
  /** A file in which it must say how many tests ran. */
  test_report?: string;
  /** How often it is run again, alone, after it fails. */
  retries?: number;
  /** It never runs beside itself, as when it binds a fixed port. */
  exclusive?: boolean;
}

export interface Gate extends GateDefinition {
  cwd: string;
  timeout: number;
  required: boolean;
}

export interface GateConfig {
  /** The defining file, or `registry`. */
  source: string;
  gates: Gate[];
  setup: Command[];
  /** The files that setup depends on. While they are unchanged, what it made is used again. */
  setup_inputs?: string[];
  /** Setup, hooks and checks are not to be given `CI=true`. */
  ci?: false;
  repairs: number;
  /** Ignored files that a workspace gets from the owner's checkout. */
  copy?: string[];
  /** Ignored folders that one task's workspace may pass on to the next. */
  cache?: string[];
  commit_template?: string;
  /** When trunk is found red, a task is queued to mend it. */
  mend_trunk?: true;
  /** What its sandbox may reach, if it has one. */
  sandbox_access?: SandboxAccess;
  /** Whether work that weakens the tests needs its reviewer's word. Unset leaves that to the kind of reviewer. */
  guard_tests?: boolean;
  max_file_mb?: number;
  max_new_files?: number;
  /** Patterns of the files whose secrets are false alarms. */
  allow_secrets?: string[];
}

/** The checks that a run is held to, fixed before any agent starts. */
export interface PinnedGates extends GateConfig {
  trunk_commit: string;
}

export interface GateResult {
  name: string;
  command: string;
  passed: boolean;
  required: boolean;
  output: string;
  exit_code: number;
  duration_ms: number;
  fix_applied?: boolean;
  /** What its sandbox kept from it. */
  refused?: SandboxAccess;
  /** Set if it failed and then passed on the same files. A flake is new if the project has not had it lately. */
  flake?: { output: string; is_new?: boolean };
}

const DEFAULT_RETRIES = 2;

/** As a run pins it. An optional check costs no turn when it fails. A check that was pinned without this is never run again. */
export const withRetries = (gate: Gate): Gate => ({
  ...gate,
  retries: gate.retries ?? (gate.required ? DEFAULT_RETRIES : 0),
});

export const sameGates = (some: readonly Gate[], others: readonly Gate[]) =>
  canonicalJson(some.map(withRetries)) === canonicalJson(others.map(withRetries));

export const argvOf = (command: Command) => (typeof command === 'string' ? ['sh', '-c', command] : command);
export const commandText = (command: Command) =>
  typeof command === 'string' ? command : command.map(shellWord).join(' ');

export const sameCommands = (some: readonly Command[], others: readonly Command[] = []) =>
  some.map(commandText).join('\n') === others.map(commandText).join('\n');

export const failedRequired = <T extends { required: boolean; passed: boolean }>(results: readonly T[]) =>
  results.filter((result) => result.required && !result.passed);

export function summarizeResults(results: readonly GateResult[]): string {
  const describe = ({ name, passed, required }: GateResult) =>
    `${name} ${passed ? 'passed' : required ? 'failed' : 'failed (optional)'}`;
  return results.map(describe).join(', ');
}
