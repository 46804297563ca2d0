import type { Command, GateResult } from '#domain/gates/gate';
import type { Environment } from '#domain/processes/environment';
import type { SandboxAccess } from '#domain/sandbox/access';
import type { PinnedHooks } from '#domain/tasks/commit-policy';
import type { TaskWork } from '#domain/tasks/work';
import type { Place } from '../processes/place';
import type { Supervision } from '../processes/supervision';

export interface Committed {
  commit: string;
  tree: string;
}

export interface Branch {
  name: string;
  commit: string;
}

/** The owner's branches that a workspace gets, each at the commit given. */
export type Branches = readonly [trunk: Branch, ...others: Branch[]];

export interface Preparation {
  /** The work is the difference from this commit. */
  base: string;
  /** What is checked out, if that is not `base`: work that has been begun, at the tip of one of `branches`. */
  commit?: string;
  branches: Branches;
  /** Ignored folders that one workspace passes on to the next, as they are. */
  caches?: readonly string[];
  /** `setUp` will be called with inputs, before anything else runs. */
  reusesSetup?: boolean;
}

export interface Setup {
  /** The commit that is checked out. */
  commit: string;
  commands: readonly Command[];
  /** The tracked files that the commands depend on. Without them the commands always run. */
  inputs?: readonly string[];
  /** Ignored files to take from the owner's checkout. */
  copy: readonly string[];
  env: Environment;
  deadlineMs: number;
}

export interface SetupOutcome {
  failure?: { detail: string; output: string; refused?: SandboxAccess };
  reused?: boolean;
  warning?: string;
}

export interface Snapshot extends TaskWork {
  strays: string[];
  /** The last commit that was made or checked out in the workspace. `commit` follows it if anything was uncommitted. */
  head: string;
  /** Every commit that was made in the workspace, wherever it is now. */
  made: string[];
}

export interface HookCall {
  hooks: PinnedHooks;
  hook: string;
  args?: readonly string[];
  /** Is put in a file that becomes the first argument, as git does for the message hooks. */
  message?: string;
  stdin?: string;
  env: Environment;
  deadlineMs: number;
  /** Comes before each try. */
  reset?: () => Promise<void>;
}

export interface HookOutcome {
  result: GateResult;
  timedOut: boolean;
  /** As the hook left it. */
  message: string;
}

/**
 * A private repository with a whole checkout, in which everything of a repository's own runs. Nothing that is done in
 * it changes the owner's repository.
 *
 * Commits pass in and out through the project's mirror: `prepare` and `refresh` bring the owner's there, and each one that is
 * returned is there. Another worker that opens the same workspace finds it as this one left it. Only `glimpse` and
 * the methods of `Place` may be called while a process runs in it.
 */
export interface Workspace extends Place {
  /** Makes it afresh, in the place of whatever an interrupted call left. */
  prepare(preparation: Preparation): Promise<Committed>;
  /** Fills in what a checkout leaves out, which is LFS files and submodules. One that cannot be had is FAILED_PRECONDITION. */
  populate(supervision: Supervision, name: string, deadlineMs: number): Promise<void>;
  /** Makes the checkout buildable. What that leaves in it is no part of the work, unless the work changes it. */
  setUp(supervision: Supervision, name: string, setup: Setup): Promise<SetupOutcome>;

  /** Deletes all that lies beside the tracked files, but for caches and copies. Says whether setup had made any of it. */
  undoSetup(): Promise<boolean>;

  /** Keeps the git hooks as they are now, so that the work cannot escape them. */
  pinHooks(): Promise<PinnedHooks | undefined>;
  /** The text of each pinned hook, by its name. */
  pinnedHooks(): Promise<Record<string, string>>;
  runHook(supervision: Supervision, name: string, call: HookCall): Promise<HookOutcome>;

  /**
   * Commits the files as they stand, on top of any commits that were made here. With `amending`, the result follows
   * that commit instead, and takes no new file that is not staged.
   */
  snapshot(message: string, options?: { amending?: string }): Promise<Snapshot>;
  /** As `snapshot`, but nothing in the workspace changes. */
  glimpse(message: string): Promise<Snapshot>;
  /** Puts the work in each changed submodule on a branch in the owner's copy of that submodule. */
  preserveSubmodules(message: string): Promise<void>;

  /** Leaves exactly `commit`, plus what git ignores and what setup made. With `stagedOn`, it looks staged on that commit. */
  restore(commit: string, options?: { stagedOn?: string }): Promise<void>;
  /** Puts the tracked files back to `commit`, and leaves the others. */
  undoEdits(commit: string): Promise<void>;
  /** As `restore`, and deletes the ignored files that setup did not make. Returns their paths. */
  restoreBare(commit: string): Promise<string[]>;
  /** Brings its branches, tags and remote branches up to date with the owner's. */
  refresh(branches: Branches): Promise<void>;
  /** Checks out the difference between `base` and `commit` as one commit on `onto`; or `onto`, if they conflict. */
  replay(
    work: { base: string; commit: string },
    onto: string,
    message: string,
  ): Promise<Committed | { conflicts: string[] }>;
  /** As `replay`, but `onto` becomes the base of the work, and conflicts are committed with their markers. */
  rebase(
    work: { base: string; commit: string },
    onto: string,
    message: string,
  ): Promise<Committed & { conflicts: string[] }>;

  exists(): Promise<boolean>;
  /** Harmless if it is gone already. Unless `leaveNothing` is set, untouched files are kept for the next workspace. */
  dispose(options?: { leaveNothing?: boolean }): Promise<void>;
}
