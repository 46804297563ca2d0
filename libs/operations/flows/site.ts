import { precondition } from '#domain/errors';
import { type BranchKind, kindOfBranch } from '#domain/flows/branches';
import type { Environment } from '#domain/processes/environment';
import type { ReceiptSink } from '#host/gates/write-receipt';
import { Git } from '#host/git/git';
import { type Fence, within } from '#host/processes/fence';
import type { Place } from '#host/processes/place';
import type { Supervision } from '#host/processes/supervision';
import { withFlowLock } from '#stores/flows/flow-state';

/** A checkout in which flows run: the owner's, under a coding client, or one of a worker's own. */
export interface Site {
  root: string;
  /** Where its validators and extractors run. */
  place: Place;
  env: Environment;
  /** The name that receipts carry. */
  project: string;
  receipts: ReceiptSink;
  /** Runs processes. `name` tells this use from the others of one run. */
  supervise<T>(name: string, work: (supervision: Supervision, name: string) => Promise<T>): Promise<T>;
  /** Signs the attestation of a flow that is finished here. A worker's lands as a task does. */
  sign?<Claims extends object>(claims: Claims): Promise<Claims>;
  git?: Git;
  /** Where a worker's branch left trunk. */
  base?: string;
  fence?: Fence;
}

/** For every change to a flow's state and work files. A worker that has lost its run makes none, and its successor waits for one under way. */
export const changingFlow = <T>(
  { root, fence }: Pick<Site, 'root' | 'fence'>,
  action: () => T | Promise<T>,
) => within(fence, () => withFlowLock(root, action));

export const gitOf = ({ root, git }: Pick<Site, 'root' | 'git'>) => git ?? new Git(root);

/** Empty, if HEAD is detached. */
export const branchOf = async (site: Pick<Site, 'root' | 'git'>) =>
  ((await gitOf(site).ask(['symbolic-ref', '--quiet', 'HEAD'])) ?? '').replace(/^refs\/heads\//, '');

export async function requireBranch(site: Site, ...kinds: BranchKind[]): Promise<void> {
  const branch = await branchOf(site);
  if (!kinds.some((kind) => kind === kindOfBranch(branch)))
    throw precondition(
      `this needs a ${kinds.join(' or ')} branch, and HEAD is ${branch || 'detached'}; make one with foundry_git_branch`,
    );
}
