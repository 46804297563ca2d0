import { createReadStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { precondition } from '#domain/errors';
import { type Project, trunkOf } from '#domain/registry/project';
import { snapshotMessage } from '#domain/tasks/commit-message';
import type { WorkItem } from '#domain/work-items/work-item';
import { Git } from '#host/git/git';
import { localTip, REMOTE } from '#host/git/trunk';
import { openMirror } from '#host/workspaces/open';
import type { Context } from '../context';
import { showProject } from '../registry/projects';
import { findPreservedWork, workspaceOf } from './preserved-work';
import { getWorkItem } from './queries';

/** An item's change as a patch. It goes through a file, since it can be of any size. */
export async function* readDiff(context: Context, id: string, stat: boolean): AsyncGenerator<Buffer> {
  const item = getWorkItem(context, id);
  const scratch = await mkdtemp(join(tmpdir(), 'foundry-diff-'));
  try {
    const output = join(scratch, 'diff');
    const form = stat ? ['--stat'] : ['--patch', '--binary'];
    const { git, from, to } = await endsOf(context, item);
    await git.run(['diff-tree', '-r', '--find-renames', ...form, `--output=${output}`, from, to]);
    yield* createReadStream(output);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function endsOf(context: Context, item: WorkItem): Promise<{ git: Git; from: string; to: string }> {
  const { landed_commit, preservation_ref, base_commit, worktree: folder } = item.disposition ?? {};
  const project = showProject(context, item.project);
  const git = new Git(project.path);
  // An item with a ref was settled by some other commit, which is not its change.
  const landed = !preservation_ref && landed_commit && (await git.commitOf(landed_commit));
  if (landed) return { git, from: `${landed}^`, to: landed };
  const preserved = await findPreservedWork(context, project, item);
  if (preserved)
    return {
      git,
      from: base_commit ?? (await baseOf(git, project, item, preserved.commit)),
      to: preserved.commit,
    };
  const workspace = folder === undefined ? undefined : workspaceOf(context, item, folder);
  if (!(await workspace?.exists()) || !workspace)
    throw precondition(
      `${item.id} is ${item.state} and has no work to show; \`foundry queue show\` says why`,
    );
  const { base, tree } = await workspace.glimpse(snapshotMessage(item.objective));
  return { git: openMirror(context.home, item.project).git, from: base, to: tree };
}

async function baseOf(git: Git, project: Project, { lands_on }: WorkItem, commit: string): Promise<string> {
  const tips = [
    await localTip(trunkOf(project)),
    lands_on && (await git.commitOf(`refs/heads/${lands_on}`)),
    await git.commitOf(`refs/remotes/${REMOTE}/${project.branch}`),
  ];
  return git.run(['merge-base', commit, ...tips.flatMap((tip) => tip ?? [])]);
}
