import { existsSync } from 'node:fs';
import { awaitsMerge } from '#domain/deliveries/delivery';
import type { Project } from '#domain/registry/project';
import { trunkOf } from '#domain/registry/project';
import { truncate } from '#domain/text';
import { timestamp } from '#domain/time';
import { landedThrough } from '#domain/work-items/reconciliation';
import { markUndone, reasonOfRevert, revertsIn } from '#domain/work-items/undoing';
import type { WorkItem } from '#domain/work-items/work-item';
import { isRunning } from '#domain/work-items/work-item';
import { Git } from '#host/git/git';
import { trunkRef } from '#host/git/trunk';
import { openMirror } from '#host/workspaces/open';
import type { LedgerDraft, LedgerView } from '#stores/work-items/ledger-state';
import type { Context } from '../context';
import { rememberSoon } from '../memory/settled-work';

const REVERTS_NOTICED_FOR = '90.days';

/** The item that made a commit, by its trailer, and the attempts before it that landed through it. */
export async function makersOf({ ledger }: Context, git: Git, commit: string): Promise<WorkItem[]> {
  const trailer = [
    'log',
    '-1',
    '--no-show-signature',
    '--format=%(trailers:key=Foundry-Item,valueonly)',
    commit,
    '--',
  ];
  const id = (await git.ask(trailer))?.trim() ?? '';
  return ledger.read((view) => landedWith(view, id));
}

function landedWith(ledger: LedgerView, id: string): WorkItem[] {
  const maker = ledger.get(id);
  return maker?.state === 'landed' ? [maker, ...landedThrough(maker, (other) => ledger.get(other))] : [];
}

/** For the commit in which an item lands. If it is a revert, the item that it undoes says so from now on. */
export function noteUndoing(ledger: LedgerDraft, { id, undoes }: WorkItem, commit: string): void {
  if (!undoes) return;
  const undone = { commit, reason: truncate(undoes.reason, 2000), at: timestamp(Date.now()), item: id };
  const lineage = landedWith(ledger, undoes.item);
  for (const change of markUndone(lineage, undone, Date.now())) ledger.apply(change);
  // Undoing a revert brings back what that had undone.
  const restored = lineage[0]?.undoes;
  for (const change of restored ? markUndone(landedWith(ledger, restored.item), undefined, Date.now()) : [])
    ledger.apply(change);
}

/** Marks the items whose commits the owner has reverted with git, or brought back. Returns the ids of all that it finds reverted. */
export async function noticeReverts(context: Context, project: Project): Promise<string[]> {
  const git = new Git(project.path);
  const search = [
    '--fixed-strings',
    '--grep=This reverts commit ',
    `--since=${REVERTS_NOTICED_FOR}`,
    '--max-count=200',
  ];
  const entries = await git.list([
    'log',
    '-z',
    '--no-show-signature',
    '--format=%H %cI %B',
    ...search,
    trunkRef(trunkOf(project)),
    '--',
  ]);
  const log = entries.map((entry) => {
    const [, commit = '', at = '', message = ''] = /^(\S+) (\S+) (.*)$/s.exec(entry) ?? [];
    return { commit, at: timestamp(Date.parse(at)), message };
  });
  const reverted = [];
  for (const [commit, revert] of revertsIn(log)) {
    const [maker] = await makersOf(context, git, commit);
    if (!maker) continue;
    if (revert) reverted.push(maker.id);
    // One of Foundry's own is noted as it lands, with its owner's reason.
    if (Boolean(revert) === Boolean(maker.undone) || isBeingUndone(context, maker)) continue;
    const undone = revert && {
      commit: revert.commit,
      at: revert.at,
      reason: context.redact(reasonOfRevert(revert)),
    };
    await context.ledger.update((ledger) => {
      for (const change of markUndone(landedWith(ledger, maker.id), undone, Date.now())) ledger.apply(change);
    });
    await rememberSoon(context, [maker]);
  }
  return reverted;
}

const isBeingUndone = ({ ledger }: Context, { id }: WorkItem) =>
  ledger.read((view) =>
    view.unfinished().some((item) => item.undoes?.item === id && (isRunning(item) || awaitsMerge(item))),
  );

/** A project gets its mirror with its first real run. One without has landed nothing here, and need not be searched. */
export const hasHadWork = ({ home }: Context, project: string) =>
  existsSync(openMirror(home, project).folder);
