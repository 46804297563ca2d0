import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { STATE_DIR } from '#domain/tasks/work';
import { type Fence, within } from '../processes/fence';
import { commitTree, identityEnvironment } from './commits';
import { Git, GitError, gitComplaint } from './git';
import { Leftovers } from './leftovers';

/** One of Foundry's own worktrees. These methods expect that nothing else runs in it. */
export class Worktree {
  readonly git: Git;

  constructor(
    readonly path: string,
    /** Without one it stays detached. */
    readonly branch?: string,
    private readonly fence?: Fence,
  ) {
    // If its .git file were deleted, git would otherwise act on a repository further up.
    this.git = new Git(path, { GIT_CEILING_DIRECTORIES: dirname(path) }, fence);
  }

  /** Puts every tracked file back to `commit`. Not by `git reset`, which would move whatever branch HEAD was left on. */
  async checkOut(commit: string): Promise<void> {
    await this.removeStaleLocks();
    const target = this.branch === undefined ? ['--detach'] : ['-B', this.branch];
    await this.git.run([
      'checkout',
      '--quiet',
      '--force',
      '--no-recurse-submodules',
      ...target,
      commit,
      '--',
    ]);
  }

  /** Leaves exactly `commit`, plus what git ignores and what setup made. */
  async restore(commit: string): Promise<void> {
    await this.checkOut(commit);
    const leftovers = this.leftovers();
    if (!leftovers.anyUntracked) {
      await this.git.run(['clean', '--quiet', '-ffd']);
      return;
    }
    await this.remove((await this.untracked()).filter((path) => !leftovers.has(path)));
  }

  async remove(paths: readonly string[]): Promise<void> {
    for (const path of paths)
      await within(this.fence, () => rm(join(this.path, path), { recursive: true, force: true }));
  }

  /** Deletes ignored files that setup did not make, since a check could pass on them and they would not land. */
  async removeIgnored(): Promise<string[]> {
    const leftovers = this.leftovers();
    const strays = (await this.ignored()).filter((path) => !leftovers.has(path));
    await this.remove(strays);
    return strays;
  }

  /** Commits and stashes that were made here and that `commit` does not include. */
  async strayCommits(commit: string): Promise<string[]> {
    const stashes = (await this.git.ask(['reflog', 'show', '--format=%H %gs', 'refs/stash', '--'])) ?? '';
    const ownStashes = stashes.split('\n').filter((line) => line.includes(`n ${this.branch}: `));
    const made = [
      ...(await this.commitsMadeHere()),
      ...ownStashes.map((line) => line.slice(0, line.indexOf(' '))),
    ];
    if (made.length === 0) return [];
    const beyond = (await this.git.run(['rev-list', ...made, `^${commit}`, '--'])).split('\n');
    return made.filter((each) => beyond.includes(each));
  }

  /** Applies the changes of `commit` since it left `onto`'s history, as one commit on `onto`. */
  async replay(
    commit: string,
    onto: string,
    message: string,
    how: 'merge' | 'cherry-pick',
  ): Promise<{ commit: string; tree: string } | { conflicts: string[] }> {
    await this.restore(onto);
    const args =
      how === 'merge'
        ? ['merge', '--squash', '--ff', '--no-verify-signatures']
        : ['cherry-pick', '--no-commit'];
    // A recorded resolution would be a change that nobody reviewed.
    const result = await this.git.attempt(['-c', 'rerere.enabled=false', ...args, commit], {
      env: await identityEnvironment(this.git),
    });
    if (result.code !== 0) {
      const conflicts = await this.git.list(['diff', '--name-only', '-z', '--diff-filter=U']);
      await this.restore(onto);
      if (conflicts.length === 0) throw new GitError(`git ${how} failed: ${gitComplaint(result)}`);
      return { conflicts };
    }
    const tree = await this.git.run(['write-tree']);
    const replayed = await commitTree(this.git, tree, [onto], message);
    await this.checkOut(replayed);
    return { commit: replayed, tree };
  }

  /** The tree as it stands, read through a scratch index. This alone is safe while an agent works here. */
  async peek(scratchIndex: string): Promise<{ head: string; tree: string }> {
    const env = { GIT_INDEX_FILE: scratchIndex };
    const head = await this.git.run(['rev-parse', 'HEAD']);
    await this.git.run(['read-tree', head], { env });
    await this.git.ask(['add', '--all', '--ignore-errors'], { env });
    return { head, tree: await this.git.run(['write-tree'], { env }) };
  }

  /** The commits that were made in this worktree, wherever they are now. */
  async commitsMadeHere(): Promise<string[]> {
    const reflog = (await this.git.ask(['reflog', 'show', '--format=%H %gs', 'HEAD', '--'])) ?? '';
    const creating =
      /^(\w+) (?:commit|revert|am|cherry-pick(?!: fast-forward)|.*\((?:pick|reword|squash|fixup|continue)\):|.*: Merge made)/gm;
    return [...new Set([...reflog.matchAll(creating)].flatMap(([, commit]) => commit ?? []))];
  }

  /** A nested repository is listed as its folder, with a closing slash. */
  untracked(): Promise<string[]> {
    return this.git.list(['ls-files', '-z', '--others', '--exclude-standard']);
  }

  private async ignored(): Promise<string[]> {
    const status = await this.git.list([
      'status',
      '--porcelain',
      '-z',
      '--ignored=matching',
      '--untracked-files=all',
      '--no-renames',
    ]);
    return status.filter((entry) => entry.startsWith('!! ')).map((entry) => entry.slice(3));
  }

  leftovers(): Leftovers {
    return Leftovers.load(this.ownFile('foundry-leftovers.json'), this.path);
  }

  async noteLeftovers(): Promise<void> {
    const [untracked, ignored] = [await this.untracked(), await this.ignored()];
    await within(this.fence, () =>
      Leftovers.save(this.ownFile('foundry-leftovers.json'), this.path, untracked, ignored),
    );
  }

  /** Copies a file to where an agent can read it and git does not see it. Returns its relative path. */
  showToAgent(source: string, name: string): Promise<string> {
    return within(this.fence, () => {
      mkdirSync(join(this.path, STATE_DIR), { recursive: true });
      writeFileSync(join(this.path, STATE_DIR, '.gitignore'), '*\n');
      copyFileSync(source, join(this.path, STATE_DIR, name));
      return `${STATE_DIR}/${name}`;
    });
  }

  /** A git that was killed with its agent leaves these behind. */
  async removeStaleLocks(): Promise<void> {
    const branchLock = this.branch === undefined ? [] : [`../../refs/heads/${this.branch}.lock`];
    const locks = ['index.lock', 'HEAD.lock', ...branchLock].map((name) => this.ownFile(name));
    for (const lock of locks.filter((path) => existsSync(path)))
      await within(this.fence, () => rmSync(lock, { force: true }));
  }

  /** A file in the worktree's private git folder, which goes when the worktree does. */
  private ownFile(name: string): string {
    const pointer = join(this.path, '.git');
    const gitDir =
      existsSync(`${pointer}/.`) || !existsSync(pointer)
        ? undefined
        : /^gitdir: (.+)$/m.exec(readFileSync(pointer, 'utf8'))?.[1];
    if (gitDir === undefined) throw new GitError(`${this.path} is no longer a worktree of its repository`);
    return resolve(this.path, gitDir, name);
  }
}
