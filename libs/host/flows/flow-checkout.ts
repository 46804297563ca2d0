import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode, precondition } from '#domain/errors';
import { listSome } from '#domain/text';
import { isWithin, parseChanges, SYMLINK } from '#domain/workspaces/changes';
import { replaceFile } from '#stores/files/atomic';
import { ifPossible } from '#stores/files/if-possible';
import { ensurePrivateState } from '#stores/scoped/private-state';
import { commitTree, type Identity } from '../git/commits';
import { Git } from '../git/git';
import { copyEntries, initGitFolder } from '../git/git-folder';
import { withWorkingTree } from '../git/working-tree';
import { type Fence, within } from '../processes/fence';
import type { Mirror } from '../workspaces/mirror';
import type { Workspace } from '../workspaces/workspace';

/** Files are written and read as git stores them, since no filter or key of the owner's is at hand. */
const NO_CONVERSIONS = '* -text -eol -filter -ident -working-tree-encoding\n';

/**
 * The checkout in which Foundry keeps an unattended flow's records and makes its commits. No process of the
 * repository's runs here: each stage gets the files in the workspace, and what it changed is brought back.
 */
export class FlowCheckout {
  readonly git: Git;

  constructor(
    readonly root: string,
    private readonly workspace: Workspace,
    /** For the commits that carry uncommitted files there and back. */
    private readonly message: string,
    private readonly fence?: Fence,
  ) {
    this.git = new Git(root, {}, fence);
  }

  /** Starts from the workspace as it stands, with any of the ignored `stateFiles` that it has. Returns the base of its work. */
  async make(mirror: Mirror, { name, email }: Identity, stateFiles: readonly string[]): Promise<string> {
    const { root, git, fence } = this;
    const { base, head, tree } = await this.workspace.glimpse(this.message);
    const gitFolder = join(root, '.git');
    await this.remove();
    const objectFormat = await mirror.git.run(['rev-parse', '--show-object-format']);
    await initGitFolder(gitFolder, { objectFormat, objects: mirror.objects, fence });
    await within(fence, () => {
      ensurePrivateState(root);
      copyEntries(mirror.folder, gitFolder, ['shallow']);
      mkdirSync(join(gitFolder, 'info'));
      writeFileSync(join(gitFolder, 'info/attributes'), NO_CONVERSIONS);
    });
    const settings = {
      'core.bare': 'false',
      'include.path': mirror.promisorConfig,
      'user.name': name,
      'user.email': email,
    };
    for (const setting of Object.entries(settings))
      await git.run(['config', '--file', '.git/config', ...setting]);
    await git.run(['update-ref', '--no-deref', 'HEAD', head]);
    await this.showAsEdits(tree);
    for (const path of stateFiles) {
      const bytes = await this.workspace.readFile(path).catch((error: unknown) => {
        if (!hasCode(error, 'NOT_FOUND')) throw error;
      });
      if (bytes) await within(fence, () => replaceFile(join(root, path), bytes));
    }
    return base;
  }

  /** Gives the workspace these files and commits. It refuses while the workspace holds something that no commit can. */
  async handOut(): Promise<boolean> {
    const { unholdable, unfinished, folder_deleted } = await this.workspace.snapshot(this.message);
    if (unholdable.length > 0 || unfinished || folder_deleted) return false;
    const tree = await withWorkingTree(this.root, async (written) => written, { keepObjects: true });
    const [head = '', headTree] = await this.git.objectsOf(['HEAD', 'HEAD^{tree}']);
    await this.workspace.restore(
      tree === headTree ? head : await commitTree(this.git, tree, [head], this.message),
    );
    return true;
  }

  /** Takes in what processes have changed in the workspace, as uncommitted edits. */
  async takeBack(): Promise<void> {
    const { tree } = await this.workspace.snapshot(this.message);
    await this.git.run(['add', '--all']);
    await this.showAsEdits(tree);
    if (this.workspace.isSandboxed) await this.refuseLinksOut(tree);
  }

  /** Foundry writes its records here, outside the sandbox, and would follow such a link. */
  private async refuseLinksOut(tree: string): Promise<void> {
    const diff = await this.git.bytes(['diff-tree', '-r', '-z', '--no-renames', 'HEAD', tree]);
    const links = parseChanges(diff.toString()).filter(({ after }) => after.mode === SYMLINK);
    const root = realpathSync(this.root);
    const leadsOut = (path: string) => {
      const target = ifPossible(() => realpathSync(join(root, path))) ?? '/';
      return !isWithin(target, [root]) || isWithin(target, [join(root, '.git')]);
    };
    const escapes = links.map(({ path }) => path).filter(leadsOut);
    for (const path of escapes) await within(this.fence, () => rm(join(root, path)));
    if (escapes.length > 0)
      throw precondition(`a stage made a link out of the repository: ${listSome(escapes)}`);
  }

  remove(): Promise<void> {
    return within(this.fence, () => rm(this.root, { recursive: true, force: true }));
  }

  private async showAsEdits(tree: string): Promise<void> {
    await this.git.run(['read-tree', '--reset', '-u', tree]);
    await this.git.run(['reset', '--quiet']);
  }
}
