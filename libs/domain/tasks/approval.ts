import { invalid, precondition } from '../errors';
import { listSome, shortCommit, truncate } from '../text';

/** What a commit attests of its owner's word. */
export interface Approval {
  by: string;
  /** The tree that they approved, before it was put on trunk. A revert has none. */
  tree?: string;
  /** The verdict that would have kept the work from landing. */
  overrode?: { verdict: string; reason: string };
  /** The authors of the commits that were added by hand. */
  edited_by?: string[];
  /** What the work changes of the things that judge it. */
  changed_checks?: string[];
}

/** A landed item's commit, and why it is to be reverted. */
export interface Undoing {
  item: string;
  commit: string;
  reason: string;
}

const SHORTEST_REVISION = 7;

export function checkRevision(given: string, id: string, work: { tree: string; commit: string }): void {
  const revision = given.trim().toLowerCase();
  if (revision === '') return;
  if (!/^[0-9a-f]+$/.test(revision) || revision.length < SHORTEST_REVISION)
    throw invalid(`"${truncate(given, 80)}" is no revision; give the one that \`foundry queue diff\` shows`);
  if (!work.tree.startsWith(revision) && !work.commit.startsWith(revision))
    throw precondition(
      `the work of ${id} is at revision ${shortCommit(work.tree)}, not ${shortCommit(revision)}; read it again with \`foundry queue diff ${id}\``,
    );
}

/** `approved` stands where no reviewer has passed this very work. */
export function attestedVerdict(
  verdict: string,
  { approved_work, undoes_work }: { approved_work?: { approval: Approval }; undoes_work?: Undoing },
): string {
  const approval = approved_work?.approval;
  return approval && (approval.overrode || approval.edited_by || undoes_work) ? 'approved' : verdict;
}

export function describeApproval({ by, overrode, edited_by, changed_checks }: Approval): string {
  return [
    `by ${by}`,
    overrode && `over the verdict ${overrode.verdict} (${overrode.reason})`,
    edited_by && `edited by ${listSome(edited_by)}`,
    changed_checks && `with its change to ${listSome(changed_checks)}`,
  ]
    .filter(Boolean)
    .join('; ');
}
