import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { precondition } from '#domain/errors';
import { sha256 } from '#domain/ids';
import type { Fence } from '../processes/fence';
import { Git } from './git';

/** The owner's repository, as the place where work lands or is preserved. */
export class Repository {
  readonly git: Git;

  constructor(
    path: string,
    private readonly locksFolder: string,
    fence?: Fence,
  ) {
    this.git = new Git(path, {}, fence);
  }

  /** Named after the shared git folder, so that two checkouts of one repository have one lock. */
  async landingLockPath(): Promise<string> {
    const common = await this.git.run(['rev-parse', '--path-format=absolute', '--git-common-dir']);
    return join(this.locksFolder, `landing-${sha256(realpathSync(common)).slice(0, 24)}.lock`);
  }

  async setBranch(branch: string, commit: string): Promise<void> {
    await this.git.run(['update-ref', '-m', 'foundry', `refs/heads/${branch}`, commit]);
  }

  async deleteBranch(branch: string): Promise<void> {
    await this.git.run(['update-ref', '-d', `refs/heads/${branch}`]);
  }

  /** The folder in which the owner has a branch checked out, if any. */
  async folderOf(branch: string): Promise<string | undefined> {
    const folder = await this.git.ask(['for-each-ref', '--format=%(worktreepath)', `refs/heads/${branch}`]);
    return folder && existsSync(folder) ? folder : undefined;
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
}
