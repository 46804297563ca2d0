import { cpSync, existsSync, lstatSync, readdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { hasCode } from '#domain/errors';
import { SNAPSHOT_PREFIX } from '#domain/tasks/commit-message';
import { type Change, isWithin, parseChanges } from '#domain/workspaces/changes';
import { ifPresent, namesIn } from '#stores/files/atomic';
import { readPlainFile } from '#stores/scoped/plain-files';
import { Git } from '../git/git';
import { unfinishedOperation } from '../git/operation';
import { type Fence, within } from '../processes/fence';

/** A line of `git reflog` for a commit that was made, not just visited. */
const CREATING =
  /^(\w+) (?:commit|revert|am|cherry-pick(?!: fast-forward)|.*\((?:pick|reword|squash|fixup|continue)\):|.*: Merge made)/gm;

/** What an unfinished operation keeps in a git folder. */
export const OPERATION_FILE = /^(rebase-(merge|apply)|sequencer|MERGE_\w+|SQUASH_MSG|BISECT_\w+)$/;
const OPERATION_REFS = ['CHERRY_PICK_HEAD', 'REVERT_HEAD', 'REBASE_HEAD'];
const OPERATION_STARTS = ['rebase-merge/orig-head', 'rebase-apply/orig-head', 'BISECT_START'];

export interface RepositoryState {
  /** Unset on a branch that has no commit yet. */
  head?: string;
  branchTip?: string;
  unfinished?: string;
  /** Where HEAD was before an unfinished rebase or bisect, during which the files are only a part of the work. */
  beforeOperation?: string;
  /** The newest of the commits that only this repository has. Foundry's own snapshots do not count. */
  tips: string[];
  made: string[];
}

/** The commits that were made with this HEAD, wherever they are now. */
export async function commitsMade(git: Git): Promise<string[]> {
  const reflog = (await git.ask(['reflog', 'show', '--format=%H %gs', 'HEAD', '--'])) ?? '';
  return [...new Set([...reflog.matchAll(CREATING)].flatMap(([, commit]) => commit ?? []))];
}

/**
 * The repository that a workspace's processes see, and may do anything to. Foundry only asks it what they committed
 * and staged, and shows them where the work stands. It lies outside the checkout, and so outlasts an `rm -rf` of that.
 */
export class PrivateRepository {
  readonly git: Git;

  constructor(
    readonly folder: string,
    /** Without one, HEAD is kept detached. */
    readonly branch: string | undefined,
    private readonly fence?: Fence,
    confine?: string,
  ) {
    // No command here reads the files, and the config may name a checkout that is gone.
    this.git = new Git(folder, { GIT_DIR: folder, GIT_WORK_TREE: folder }, fence, [], confine);
  }

  get index(): string {
    return join(this.folder, 'index');
  }

  get hooks(): string {
    return join(this.folder, 'hooks');
  }

  private get branchRef(): string {
    return this.branch === undefined ? 'HEAD' : `refs/heads/${this.branch}`;
  }

  /** `given` are the objects that it was given, which are nobody's work. */
  async read(given: readonly string[]): Promise<RepositoryState> {
    const input = given.map((object) => `^${object}\n`).join('');
    const everything = [
      'rev-list',
      '--ignore-missing',
      '--format=%H %P%x09%s',
      '--all',
      '--reflog',
      '--stdin',
    ];
    const starts = OPERATION_STARTS.flatMap((file) => this.readText(file)?.trim() ?? []);
    const [[head, branchTip, beforeOperation], unfinished, listing, made] = await Promise.all([
      this.git.objectsOf(['HEAD', this.branchRef, ...starts]),
      unfinishedOperation(this.git, this.folder),
      this.git.run([...everything, '--not', '--remotes'], { input }),
      commitsMade(this.git),
    ]);
    const commits = [...listing.matchAll(/^(\w+) ([\w ]*)\t(.*)$/gm)].filter(
      ([, , , subject]) => !subject?.startsWith(SNAPSHOT_PREFIX),
    );
    const parents = new Set(commits.flatMap(([, , list = '']) => list.split(' ')));
    const tips = commits.map(([, commit = '']) => commit).filter((commit) => !parents.has(commit));
    return { head, branchTip, unfinished, beforeOperation, tips, made };
  }

  /** Nothing, unless it is an ordinary file. */
  readText(path: string): string | undefined {
    try {
      return readPlainFile(this.folder, path).toString();
    } catch (error) {
      if (hasCode(error, 'NOT_FOUND', 'INVALID_ARGUMENT')) return undefined;
      throw error;
    }
  }

  /** Deletes whatever would lead a reader or a writer of this folder to a file outside `folders`, or make it wait. */
  async removeEscapes(folders: readonly string[]): Promise<void> {
    const inside = folders.flatMap((folder) => ifPresent(() => realpathSync(folder)) ?? []);
    const staysInside = (path: string) =>
      existsSync(path) && statSync(path).isFile() && isWithin(realpathSync(path), inside);
    const escapesIn = (folder: string): string[] =>
      readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
        const path = join(folder, entry.name);
        return entry.isDirectory() ? escapesIn(path) : entry.isFile() || staysInside(path) ? [] : [path];
      });
    await this.remove(escapesIn(this.folder).map((path) => relative(this.folder, path)));
  }

  /** A path with a conflict that is not marked as resolved has the status `U`. */
  async stagedSince(commit: string): Promise<Change[]> {
    const diff = ['diff-index', '--cached', '-z', '--no-renames', '--ignore-submodules=none', commit, '--'];
    return parseChanges((await this.git.bytes(diff)).toString('latin1'));
  }

  /** The paths, in latin1, that a sparse checkout or the like has told git not to look for. */
  async skippedPaths(): Promise<Set<string>> {
    // Under a sparse checkout git drops the flag of each file that it finds, and it must not look for them here.
    const listing = await this.git.bytes(['-c', 'core.sparseCheckout=false', 'ls-files', '-z', '-t']);
    const entries = listing.toString('latin1').split('\0');
    return new Set(entries.filter((entry) => entry.startsWith('S ')).map((entry) => entry.slice(2)));
  }

  async setRefs(refs: ReadonlyMap<string, string>): Promise<void> {
    const input = [...refs].map(([name, object]) => `update ${name} ${object}\n`).join('');
    // A reflog for each of thousands of tags would double the time.
    await this.git.run(['-c', 'core.logAllRefUpdates=false', 'update-ref', '--no-deref', '--stdin'], {
      input,
    });
  }

  /** Of its tags and remote branches. */
  async deleteRefsBut(kept: ReadonlyMap<string, string>): Promise<void> {
    const names = await this.git.lines(['for-each-ref', '--format=%(refname)', 'refs/tags', 'refs/remotes']);
    const stale = names.filter((name) => !kept.has(name));
    const input = stale.map((name) => `delete ${name}\n`).join('');
    if (stale.length > 0) await this.git.run(['update-ref', '--no-deref', '--stdin'], { input });
  }

  /** Puts HEAD, on its branch, at `commit`, and forgets any operation that was under way. */
  async pointAt(commit: string): Promise<void> {
    const leftBehind = namesIn(this.folder).filter((name) => OPERATION_FILE.test(name));
    await this.remove([...leftBehind, ...this.staleLocks()]);
    const isOnBranch = this.readText('HEAD') === `ref: ${this.branchRef}\n`;
    if (this.branch !== undefined && !isOnBranch)
      await this.git.run(['symbolic-ref', 'HEAD', this.branchRef]);
    const input = [`update ${this.branchRef} ${commit}`, ...OPERATION_REFS.map((ref) => `delete ${ref}`), ''];
    await this.git.run(['update-ref', '-m', 'foundry', '--no-deref', '--stdin'], { input: input.join('\n') });
  }

  /** Adds the LFS files that commits made here refer to, to another store. */
  async copyLargeFiles(store: string): Promise<void> {
    const objects = join(this.folder, 'lfs/objects');
    const filter = (path: string) => lstatSync(path).isFile() || lstatSync(path).isDirectory();
    if (namesIn(objects).length > 0 && filter(dirname(objects)))
      await within(this.fence, () =>
        cpSync(objects, join(store, 'objects'), { recursive: true, force: false, filter }),
      );
  }

  /** A git that was killed with its agent leaves these behind. */
  private staleLocks(): string[] {
    const locked = ['index', 'HEAD', 'config', 'packed-refs', 'reftable/tables.list', this.branchRef];
    return locked.map((name) => `${name}.lock`).filter((name) => existsSync(join(this.folder, name)));
  }

  private async remove(names: readonly string[]): Promise<void> {
    for (const name of names)
      await within(this.fence, () => rmSync(join(this.folder, name), { recursive: true, force: true }));
  }
}
