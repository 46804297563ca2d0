import type { Environment } from '#domain/processes/environment';
import type { CliFiles, CliFolders } from '#domain/sandbox/cli-files';
import type { Link } from '#domain/sandbox/scripts';

/** Real paths that exist. Nothing else of the machine is shown. */
export interface Mounts {
  read: string[];
  write: string[];
  /** Those parts of `read` that are not shown. */
  hidden: string[];
  links: Link[];
}

export interface SandboxTools {
  bash: string;
  /** Linux needs these two. */
  bwrap?: string;
  socat?: string;
}

/** What the sandbox program is to run. It holds no secret, since it lies in the session's folder. */
export interface ProcessPlan {
  version: 1;
  tools: SandboxTools;
  mounts: Mounts;
  argv: string[];
  cwd: string;
  variables: Environment;
  sealed: string[];
  hosts: string[];
  ports: number[];
  /** A folder that it makes, for all that lasts only as long as the process. */
  scratch: string;
  /** Texts that the process finds in `scratch`, by the variable that names each. */
  settings: Record<string, string>;
  cli?: CliFiles & { folders: CliFolders };
  /** Where it keeps a `SandboxReport`. */
  report: string;
}

/** What it is to describe as a command line, for programs that need no network. */
export type ConfinementPlan = Pick<ProcessPlan, 'tools' | 'mounts'>;

export interface SandboxReport {
  /** As URLs. */
  refused: string[];
  /** Why the process never started. */
  error?: string;
}
