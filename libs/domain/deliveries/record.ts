export interface GitHubRepository {
  api: string;
  /** `owner/name` */
  repo: string;
}

export interface PullRequest extends GitHubRepository {
  /** The branch that it is to be merged into. */
  base: string;
  number?: number;
  url?: string;
  /** Kept until GitHub has accepted them, so that opening can be tried again. */
  draft?: { title: string; body: string };
}

/** Checked work that was pushed to a branch, for someone else to merge. */
export interface Delivery {
  branch: string;
  commit: string;
  pull_request?: PullRequest;
  /** The reviews and red runs that a follow-up has been started for. */
  answered?: string[];
  follow_ups?: number;
}
