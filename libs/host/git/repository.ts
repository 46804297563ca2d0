import { mkdirSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { precondition } from '#domain/errors';
import { sha256 } from '#domain/ids';
import { withLock } from '#stores/files/lock';
import { type Fence, within } from '../processes/fence';
import { Git } from './git';
import { sharedGitFolder } from './git-folders';

/** A project's repository, as the place where worktrees, branches and bundles are made. */
export class Repository {
  readonly git: Git;

  constructor(
    path: string,
    private readonly locksFolder: string,
    private readonly fence?: Fence,
  ) {
    this.git = new Git(path, {}, fence);
  }

  /** Named after the shared git folder, so that two checkouts of one repository have one lock. */
  async lockPath(purpose: 'worktrees' | 'landing'): Promise<string> {
    const common =
      sharedGitFolder(this.git.folder) ??
      (await this.git.run(['rev-parse', '--path-format=absolute', '--git-common-dir']));
    return join(this.locksFolder, `${purpose}-${sha256(realpathSync(common)).slice(0, 24)}.lock`);
  }

  /** Registers an empty, detached worktree, first clearing what an interrupted start left there. */
  async addWorktree(path: string, commit: string): Promise<void> {
    await this.remove(path);
    mkdirSync(dirname(path), { recursive: true });
    // git trips over another git's half-made worktree. Files are checked out later, outside the lock.
    await withLock(await this.lockPath('worktrees'), () =>
      this.git.run([
        'worktree',
        'add',
        '--quiet',
        '--force',
        '--force',
        '--no-checkout',
        '--detach',
        path,
        commit,
      ]),
    );
  }

  /** Harmless if it is gone already. It prunes no other worktree, since the owner's may be on an unplugged disk. */
  async removeWorktree(path: string): Promise<void> {
    await this.remove(path);
    await withLock(await this.lockPath('worktrees'), () =>
      this.git.ask(['worktree', 'remove', '--force', '--force', path]),
    );
  }

  async setBranch(branch: string, commit: string): Promise<void> {
    await this.git.run(['update-ref', '-m', 'foundry', `refs/heads/${branch}`, commit]);
  }

  async deleteBranch(branch: string): Promise<void> {
    await this.git.run(['update-ref', '-d', `refs/heads/${branch}`]);
  }

  /** Saves the commits that `base` lacks outside the repository, where no clean-up of it can reach them. */
  async writeBundle(path: string, branch: string, base: string): Promise<void> {
    mkdirSync(dirname(path), { recursive: true });
    await this.remove(`${path}.lock`);
    await this.git.run(['bundle', 'create', '--quiet', path, `refs/heads/${branch}`, `^${base}`]);
  }

  /** The commit of a branch, a commit id or `bundle:<path>`. */
  async resolveWork(ref: string): Promise<string> {
    const heads = ref.startsWith('bundle:/')
      ? await this.git.ask(['bundle', 'unbundle', ref.slice('bundle:'.length)])
      : ref;
    const commit = heads && (await this.git.commitOf(heads.split(' ')[0] ?? ''));
    if (!commit) {
      throw precondition(
        `"${ref}" is nothing that ${this.git.folder} can start from; give a branch, a commit or bundle:<absolute path>`,
      );
    }
    return commit;
  }

  private remove(path: string): Promise<void> {
    return within(this.fence, () => rm(path, { recursive: true, force: true, maxRetries: 2 }));
  }
}
