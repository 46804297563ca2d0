export const MESSAGE_HOOKS = ['prepare-commit-msg', 'commit-msg'] as const;
export const COMMIT_HOOKS = ['pre-commit', ...MESSAGE_HOOKS] as const;
export type CommitHook = (typeof COMMIT_HOOKS)[number];

/** The hooks that git runs in a checkout. Those of a push or a merge run with the owner's logins. */
export const CLIENT_HOOKS: readonly string[] = [
  ...COMMIT_HOOKS,
  'applypatch-msg',
  'pre-applypatch',
  'post-applypatch',
  'pre-merge-commit',
  'post-commit',
  'pre-rebase',
  'post-checkout',
  'post-merge',
  'pre-push',
  'post-rewrite',
  'pre-auto-gc',
  'post-index-change',
  'reference-transaction',
  'sendemail-validate',
];

export interface PinnedHooks {
  /** Relative if it lies in the workspace. */
  folder: string;
  names: CommitHook[];
}

/** How a repository wants its commits made, pinned before the agent starts. */
export interface CommitPolicy {
  hooks?: PinnedHooks;
  conventional?: boolean;
  /** The text of git's `commit.template`, which only an agent can follow. */
  guidance?: string;
  /** Set if commits are signed. `gpg` is the program, where that is GnuPG. */
  signing?: { gpg?: string };
}
