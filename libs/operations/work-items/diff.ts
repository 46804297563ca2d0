import { createReadStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { precondition } from '#domain/errors';
import { keptWorktreeOf } from '#domain/housekeeping/retention';
import type { Project } from '#domain/registry/project';
import { snapshotMessage } from '#domain/tasks/commit-message';
import type { WorkItem } from '#domain/work-items/work-item';
import { isOpen } from '#domain/work-items/work-item';
import { Git } from '#host/git/git';
import { REMOTE } from '#host/git/trunk';
import { openMirror } from '#host/workspaces/open';
import type { Context } from '../context';
import { showProject } from '../registry/projects';
import { findLatestWork, findPreservedWork, workspaceOf } from './preserved-work';
import { getWorkItem } from './queries';

/** An item's change as a patch. It goes through a file, since it can be of any size. */
export async function* readDiff(
  context: Context,
  id: string,
  stat: boolean,
): AsyncGenerator<{ data: Buffer; revision?: string }> {
  const item = getWorkItem(context, id);
  const scratch = await mkdtemp(join(tmpdir(), 'foundry-diff-'));
  try {
    const output = join(scratch, 'diff');
    const form = stat ? ['--stat'] : ['--patch', '--binary'];
    const { git, from, to, isPreserved } = await endsOf(context, item);
    await git.run(['diff-tree', '-r', '--find-renames', ...form, `--output=${output}`, from, to]);
    let revision = isPreserved && (await git.run(['rev-parse', `${to}^{tree}`]));
    for await (const data of createReadStream(output)) {
      yield { data, revision };
      revision = undefined;
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function endsOf(
  context: Context,
  item: WorkItem,
): Promise<{ git: Git; from: string; to: string; isPreserved?: true }> {
  const { landed_commit, preservation_ref, worktree: folder } = item.disposition ?? {};
  const project = showProject(context, item.project);
  const git = new Git(project.path);
  // An item with a ref was settled by some other commit, which is not its change.
  const landed = !preservation_ref && landed_commit && (await git.commitOf(landed_commit));
  if (landed) return { git, from: `${landed}^`, to: landed };
  // One that runs shows its workspace, and not the work that it was given.
  const preserved =
    isOpen(item) && !keptWorktreeOf(item)
      ? await findLatestWork(context, project, item)
      : await findPreservedWork(context, project, item).then((work) => work && { ...work, holder: item });
  if (preserved)
    return {
      git,
      from: await baseOf(git, project, preserved.holder, preserved.commit),
      to: preserved.commit,
      isPreserved: true,
    };
  const workspace = folder === undefined ? undefined : workspaceOf(context, item, folder);
  if (!(await workspace?.exists()) || !workspace)
    throw precondition(
      `${item.id} is ${item.state} and has no work to show; \`foundry queue show\` says why`,
    );
  const { base, tree } = await workspace.glimpse(snapshotMessage(item.objective));
  return { git: openMirror(context.home, item.project).git, from: base, to: tree };
}

/** The owner may have merged a later trunk into the work, or rebased it, and trunk may have dropped the commit that it started on. */
async function baseOf(
  git: Git,
  project: Project,
  { lands_on, disposition, state }: WorkItem,
  commit: string,
): Promise<string> {
  const recorded = disposition?.base_commit;
  const branches = [
    lands_on && `refs/heads/${lands_on}`,
    `refs/heads/${project.branch}`,
    `refs/remotes/${REMOTE}/${project.branch}`,
  ];
  const tips = await git.objectsOf([recorded, ...branches].flatMap((tip) => tip || []));
  const base = await git.run(['merge-base', commit, ...tips.flatMap((tip) => tip ?? [])]);
  // Once trunk has the work, only the record says where it began.
  return recorded && (state === 'landed' || base === commit) ? recorded : base;
}
