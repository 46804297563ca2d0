import { randomUUID } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { tryParseJson } from '#domain/json';
import type { Environment } from '#domain/processes/environment';
import { STATE_DIR } from '#domain/tasks/work';
import { readIfPresent, replaceFile } from '#stores/files/atomic';
import { type Fence, within } from '../processes/fence';
import { Git, GitError } from './git';
import { linkedGitFolder, looseRef } from './git-folders';
import { Leftovers } from './leftovers';
import { lfsSettings } from './lfs-filter';
import { isStillStaged, noteStaged } from './staged-note';
import { Supplies } from './supplies';

/** A submodule that Foundry checked out, and the git folder of the owner's copy of it. */
interface KnownSubmodule {
  path: string;
  /** A run that an earlier release began has none. */
  name?: string;
  owners?: string;
  /** Its `submodule.<name>.ignore`, as it was before the agent started. */
  ignore?: string;
}

/** One of Foundry's own worktrees. These methods expect that nothing else runs in it. */
export class Worktree {
  readonly git: Git;

  constructor(
    readonly path: string,
    /** Without one it stays detached. */
    readonly branch?: string,
    readonly fence?: Fence,
    readonly traits: { isSubmodule?: true; noDownloads?: true; isGitFolder?: true } = {},
  ) {
    const lfs = traits.noDownloads ? { GIT_LFS_SKIP_SMUDGE: '1' } : {};
    // Its config may name a checkout that is gone, and git would refuse to start.
    const place = traits.isGitFolder ? { GIT_DIR: path, GIT_WORK_TREE: path } : {};
    // If its .git file were deleted, git would otherwise act on a repository further up.
    this.git = new Git(
      path,
      { GIT_CEILING_DIRECTORIES: dirname(path), ...lfs, ...place },
      fence,
      lfsSettings(),
    );
  }

  /** The same worktree, where a checkout leaves LFS files as pointers, for a keeper to fetch. */
  withoutDownloads(): Worktree {
    return new Worktree(this.path, this.branch, this.fence, { ...this.traits, noDownloads: true });
  }

  submodule(path: string): Worktree {
    return new Worktree(join(this.path, path), undefined, this.fence, { ...this.traits, isSubmodule: true });
  }

  /**
   * The submodules, at any depth, whose files are gone and whose git folder is left. `git rm` and
   * `git submodule deinit` move that folder into their parent's.
   */
  absorbedSubmodules(): (KnownSubmodule & { remains: Worktree })[] {
    return this.knownSubmodules().flatMap((known) => {
      const below = (inner: Worktree) =>
        inner.absorbedSubmodules().map((each) => ({ ...each, path: `${known.path}/${each.path}` }));
      if (existsSync(join(this.path, known.path, '.git'))) return below(this.submodule(known.path));
      const folder = this.ownFile(`modules/${known.name ?? known.path}`);
      if (!existsSync(join(folder, 'HEAD'))) return [];
      const remains = new Worktree(folder, undefined, this.fence, { isSubmodule: true, isGitFolder: true });
      return [{ ...known, remains }, ...below(remains)];
    });
  }

  submodules(): KnownSubmodule[] {
    return this.knownSubmodules().filter(({ path }) => existsSync(join(this.path, path, '.git')));
  }

  private knownSubmodules(): KnownSubmodule[] {
    const known = tryParseJson(readIfPresent(this.ownFile('foundry-submodules.json'))?.toString() ?? '[]');
    return known as KnownSubmodule[];
  }

  noteSubmodules(known: readonly KnownSubmodule[]): Promise<void> {
    return within(this.fence, () =>
      replaceFile(this.ownFile('foundry-submodules.json'), JSON.stringify(known)),
    );
  }

  /** The commit that the index records for each submodule's path. */
  async gitlinks(): Promise<Map<string, string>> {
    const entries = (await this.git.list(['ls-files', '-z', '--stage'])).map((entry) =>
      /^160000 (\w+) \d\t(.+)$/s.exec(entry),
    );
    return new Map(entries.flatMap((entry) => (entry ? [[entry[2] ?? '', entry[1] ?? '']] : [])));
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
    await this.noteStaged(commit);
    for (const { path } of this.submodules()) {
      const submodule = this.submodule(path);
      const recorded = await this.git.ask(['rev-parse', '--verify', `${commit}:${path}`]);
      // A commit that it lacks is fetched when the worktree is next populated.
      if (recorded && (await submodule.git.commitOf(recorded))) await submodule.checkOut(recorded);
    }
  }

  /** Leaves exactly `commit`, plus what git ignores and what setup made. */
  async restore(commit: string): Promise<void> {
    if ((await this.extras(commit, '--exclude-standard'))?.length === 0) return;
    await this.checkOut(commit);
    await this.removeUntracked();
  }

  /** As `restore` and then `removeIgnored`, whose answer it gives. */
  async restoreBare(commit: string): Promise<string[]> {
    const leftovers = this.leftovers();
    const extras = this.supplies().paths.length === 0 ? await this.extras(commit) : undefined;
    if (extras?.every((path) => leftovers.has(path))) return [];
    await this.restore(commit);
    return this.removeIgnored();
  }

  /** For whoever has just made the index hold exactly `commit`. */
  noteStaged(commit: string): Promise<void> {
    return within(this.fence, () => noteStaged(this.ownFile('.'), commit));
  }

  /** The commit of this worktree's branch, if the files show that HEAD is on it. Nothing means that git must be asked. */
  branchTip(): string | undefined {
    const ref = `refs/heads/${this.branch}`;
    const attached = readIfPresent(this.ownFile('HEAD'))?.toString() === `ref: ${ref}\n`;
    return attached ? looseRef(this.path, ref) : undefined;
  }

  /**
   * What lies beside the files of `commit`; or nothing, unless those are surely as they should be. It writes no
   * index, and so takes half the time of a checkout and a clean.
   */
  private async extras(commit: string, ...options: string[]): Promise<string[] | undefined> {
    if (this.submodules().length > 0 || this.branchTip() !== commit) return undefined;
    if (!isStillStaged(this.ownFile('.'), commit)) return undefined;
    await this.removeStaleLocks();
    const [edits, extras] = await Promise.all([
      this.git.ask(['diff-files', '--quiet']),
      this.git.list(['ls-files', '-z', '--others', '--directory', ...options]),
    ]);
    return edits === '' ? extras : undefined;
  }

  async removeUntracked(): Promise<void> {
    const leftovers = this.leftovers();
    if (leftovers.anyUntracked || this.supplies().paths.length > 0)
      await this.remove((await this.untracked()).filter((path) => !leftovers.has(path)));
    else await this.git.run(['clean', '--quiet', '-ffd']);
    for (const { path } of this.submodules()) await this.submodule(path).removeUntracked();
  }

  async remove(paths: readonly string[]): Promise<void> {
    for (const path of paths)
      await within(this.fence, () => rm(join(this.path, path), { recursive: true, force: true }));
  }

  /** Deletes ignored files that setup did not make, since a check could pass on them and they would not land. */
  async removeIgnored(): Promise<string[]> {
    const [leftovers, supplies] = [this.leftovers(), this.supplies()];
    const strays = (await this.ignored()).filter((path) => !leftovers.has(path) && !supplies.has(path));
    await this.remove(strays);
    for (const { path } of this.submodules())
      strays.push(...(await this.submodule(path).removeIgnored()).map((inner) => `${path}/${inner}`));
    if (supplies.paths.length > 0) await within(this.fence, () => supplies.renew());
    return strays;
  }

  /** The tree as it stands, read through a scratch index. This alone is safe while an agent works here. */
  async peek(scratchIndex: string): Promise<{ head: string; tree: string }> {
    const env = { GIT_INDEX_FILE: scratchIndex };
    const head = await this.git.run(['rev-parse', 'HEAD']);
    await this.git.run(['read-tree', head], { env });
    await this.git.ask(['add', '--all', '--ignore-errors'], { env });
    await this.unstageSupplies(env);
    return { head, tree: await this.git.run(['write-tree'], { env }) };
  }

  async withScratchIndex<T>(use: (env: { GIT_INDEX_FILE: string }) => Promise<T>): Promise<T> {
    const GIT_INDEX_FILE = this.ownFile(`foundry-index-${randomUUID()}`);
    return use({ GIT_INDEX_FILE }).finally(() => rm(GIT_INDEX_FILE, { force: true }));
  }

  supplies(): Supplies {
    return new Supplies(this.ownFile('foundry-supplies.json'), this.path);
  }

  async unstageSupplies(env?: Environment): Promise<void> {
    const { pathspecs } = this.supplies();
    const options = ['--cached', '-r', '--force', '--quiet', '--ignore-unmatch'];
    if (pathspecs.length > 0) await this.git.run(['rm', ...options, '--', ...pathspecs], { env });
  }

  /** A nested repository is listed as its folder, with a closing slash. Supplied files are not listed. */
  async untracked(): Promise<string[]> {
    const supplies = this.supplies();
    return (await this.git.list(['ls-files', '-z', '--others', '--exclude-standard'])).filter(
      (path) => !supplies.has(path),
    );
  }

  private async ignored(): Promise<string[]> {
    const status = await this.git.list(
      ['status', '--porcelain', '-z', '--ignored=matching', '--untracked-files=all', '--no-renames'],
      { env: { GIT_OPTIONAL_LOCKS: '0' } },
    );
    return status.filter((entry) => entry.startsWith('!! ')).map((entry) => entry.slice(3));
  }

  leftovers(): Leftovers {
    return Leftovers.load(this.ownFile('foundry-leftovers.json'), this.path);
  }

  async noteLeftovers(): Promise<void> {
    const [untracked, ignored] = [await this.untracked(), await this.ignored()];
    await within(this.fence, () => {
      Leftovers.save(this.ownFile('foundry-leftovers.json'), this.path, untracked, ignored);
      this.supplies().noteState();
    });
    for (const { path } of this.submodules()) await this.submodule(path).noteLeftovers();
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
  ownFile(name: string): string {
    if (this.traits.isGitFolder) return resolve(this.path, name);
    const gitDir = linkedGitFolder(this.path) ?? (this.traits.isSubmodule && join(this.path, '.git'));
    if (gitDir === undefined) throw new GitError(`${this.path} is no longer a worktree of its repository`);
    return resolve(this.path, gitDir, name);
  }
}
