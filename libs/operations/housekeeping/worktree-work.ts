import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '#domain/errors';
import { payloadsOf } from '#domain/events/catalogue';
import type { SavedWork } from '#domain/housekeeping/manifest';
import { isUnderWay } from '#domain/housekeeping/restoration';
import { slug } from '#domain/ids';
import { trunkOf } from '#domain/registry/project';
import { snapshotMessage } from '#domain/tasks/commit-message';
import { listSome, shortCommit } from '#domain/text';
import { isSettled, type WorkItem } from '#domain/work-items/work-item';
import { Git } from '#host/git/git';
import { Worktree } from '#host/git/worktree';
import { knownTips } from '#host/housekeeping/trunk-landings';
import { bundleCommit, glimpse } from '#host/housekeeping/worktree-bundle';
import type { Context } from '../context';
import { showProject } from '../registry/projects';
import { journalOf } from '../runs/traces';

export interface WorktreeWork {
  /** `path` is where the bundle can be read now. */
  saved?: SavedWork & { path: string };
  unsaved?: string;
}

/** Bundles what an item has only in its worktree. The run goes on meanwhile, and may end at any point. */
export async function bundleWorktree(
  context: Context,
  item: WorkItem,
  worktree: string,
  scratch: string,
): Promise<WorktreeWork> {
  const outcome = await bundleAsItStands(context, item, worktree, join(scratch, slug(item.id))).catch(
    (error: unknown): WorktreeWork => ({
      unsaved: `the worktree of ${item.id} (${messageOf(error)}); copy ${worktree} by hand`,
    }),
  );
  if (isSettled(item)) return outcome;
  // A run writes its own bundle before it clears its worktree, so what was seen there may be only a part.
  const name = `${slug(item.project)}/${item.id}.bundle`;
  const path = join(context.home.preserved, name);
  const now = context.ledger.read((ledger) => ledger.get(item.id)) ?? item;
  if (existsSync(path) && now.disposition?.worktree_removed !== false)
    return { saved: { item_id: item.id, bundle: `preserved/${name}`, path } };
  const cleared = isSettled(now)
    ? now.disposition?.worktree_removed
    : now.landing_ticket !== undefined && !existsSync(worktree);
  return cleared ? {} : outcome;
}

async function bundleAsItStands(
  context: Context,
  item: WorkItem,
  path: string,
  scratch: string,
): Promise<WorktreeWork> {
  const journal = isUnderWay(item) ? journalOf(context, item) : undefined;
  const events = journal?.history.events ?? [];
  // Until then the worktree is still being checked out, and would look as if every file had been deleted.
  if (journal && payloadsOf(events, 'task_run_started').length === 0) return {};
  if (!existsSync(path))
    return { unsaved: `the worktree of ${item.id}, as ${path} is gone; \`foundry fsck\` says what is left` };
  mkdirSync(scratch);
  const project = showProject(context, item.project);
  const git = new Git(project.path);
  const { task_branch, bundle } = item.disposition ?? {};
  const seen = await glimpse(new Worktree(path, task_branch), scratch, snapshotMessage(item.objective));
  const unsaved =
    seen.unholdable.length > 0
      ? `${listSome(seen.unholdable)} in the worktree of ${item.id}, as a bundle holds no nested repository; copy from ${path} by hand`
      : undefined;

  // A landing may have put the worktree back to trunk, to rebase the work that was checked.
  journal?.catchUp();
  const landing = context.ledger.read((ledger) => ledger.get(item.id))?.landing_ticket !== undefined;
  const checked = landing ? payloadsOf(events, 'gate_verification_completed').at(-1)?.work : undefined;
  const commit = checked?.commit ?? seen.commit;
  const base = await git.run(['merge-base', commit, ...(await knownTips(trunkOf(project)))]);
  const bundled =
    bundle !== undefined &&
    existsSync(bundle) &&
    commit === (await git.commitOf(`refs/heads/${task_branch}`));
  if (commit === base || bundled) return { unsaved };
  const saved = {
    item_id: item.id,
    bundle: `preserved/${slug(item.project)}/${slug(item.id)}-${shortCommit(commit)}.bundle`,
    base_commit: base,
    path: await bundleCommit(git, scratch, { commit, base }),
  };
  return { saved, unsaved };
}
