import type { Access } from '#domain/agents/provider';
import type { ProcessExit } from '#domain/processes/exit';
import type { SandboxAccess } from '#domain/sandbox/access';
import type { CliFiles, CliFolders } from '#domain/sandbox/cli-files';
import type { Launch } from './runner';

/** What a sandbox gives an agent, and no other process. */
export interface AgentNeeds {
  kind: string;
  /** With `read_only`, it cannot write the work. */
  access: Access;
  sandbox: SandboxAccess;
  /** A folder of this machine's, for its result file. */
  resultFolder: string;
  cliFiles?(folders: CliFolders): CliFiles;
}

/** A process to run in a place. Its paths start from the top of the working tree. */
export interface PlacedLaunch extends Omit<Launch, 'cwd'> {
  cwd?: string;
  /** Variables whose values are paths. The process gets them as absolute ones. */
  pathVariables?: Readonly<Record<string, string>>;
  /** It may make commits, so it gets an identity, and its pushes go nowhere. */
  commits?: true;
  agent?: AgentNeeds;
}

/** A working tree in which a repository's code runs: a workspace, or a folder of the owner's. */
export interface Place {
  /** Where its owner can look at it. This is for messages and records, and not for building paths. */
  readonly folder: string;
  readonly isSandboxed?: boolean;
  /** As `runSession`: it launches at most once for each folder, and the launch's stop file ends it. */
  run(sessionFolder: string, launch: PlacedLaunch, onTick: (awakeMs: number) => void): Promise<ProcessExit>;
  /** The bytes of an ordinary file. A missing one is NOT_FOUND, and a link or an oversized one INVALID_ARGUMENT. */
  readFile(path: string, mostBytes?: number): Promise<Buffer>;
  /** Nothing, if there is no such file or folder. */
  sizeOf(path: string): Promise<number | undefined>;
  /** Copies a file of this machine's to `path`. */
  putFile(path: string, source: string): Promise<void>;
  makeFolder(path: string): Promise<void>;
  remove(path: string): Promise<void>;
}
