import { createReadStream, existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { precondition } from '#domain/errors';
import { trunkOf } from '#domain/registry/project';
import type { WorkItem } from '#domain/work-items/work-item';
import { Git } from '#host/git/git';
import { localTip, REMOTE } from '#host/git/trunk';
import { Worktree } from '#host/git/worktree';
import type { Context } from '../context';
import { showProject } from '../registry/projects';
import { findPreservedWork } from './preserved-work';
import { getWorkItem } from './queries';

/** An item's change as a patch. It goes through a file, since it can be of any size. */
export async function* readDiff(context: Context, id: string, stat: boolean): AsyncGenerator<Buffer> {
  const item = getWorkItem(context, id);
  const scratch = await mkdtemp(join(tmpdir(), 'foundry-diff-'));
  try {
    const output = join(scratch, 'diff');
    const form = stat ? ['--stat'] : ['--patch', '--binary'];
    const git = new Git(showProject(context, item.project).path);
    await git.run([
      'diff-tree',
      '-r',
      '--find-renames',
      ...form,
      `--output=${output}`,
      ...(await endsOf(context, item, git, scratch)),
    ]);
    yield* createReadStream(output);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function endsOf(
  context: Context,
  item: WorkItem,
  git: Git,
  scratch: string,
): Promise<[from: string, to: string]> {
  const { landed_commit, preservation_ref, base_commit, worktree: path } = item.disposition ?? {};
  // An item with a ref was settled by some other commit, which is not its change.
  const landed = !preservation_ref && landed_commit && (await git.commitOf(landed_commit));
  if (landed) return [`${landed}^`, landed];
  const project = showProject(context, item.project);
  const tips = [
    await localTip(trunkOf(project)),
    item.lands_on && (await git.commitOf(`refs/heads/${item.lands_on}`)),
    await git.commitOf(`refs/remotes/${REMOTE}/${project.branch}`),
  ];
  const baseOf = (commit: string) => git.run(['merge-base', commit, ...tips.flatMap((tip) => tip ?? [])]);
  const preserved = await findPreservedWork(context, project, item);
  if (preserved) return [base_commit ?? (await baseOf(preserved.commit)), preserved.commit];
  if (path === undefined || !existsSync(path))
    throw precondition(
      `${item.id} is ${item.state} and has no work to show; \`foundry queue show\` says why`,
    );
  const { head, tree } = await new Worktree(path).peek(join(scratch, 'index'));
  return [await baseOf(head), tree];
}
