import { precondition } from '#domain/errors';
import { disturbedPaths, filesDisturbed, type Listing, outputsAfter } from '#domain/gates/disturbance';
import { isObject } from '#domain/json';
import { listSome } from '#domain/text';
import { replaceFile, tryReadJson } from '#stores/files/atomic';
import { Git } from '../git/git';
import { withWorkingTree } from '../git/working-tree';

const GITLINK = '160000 ';

/** Sees the tree before anything runs on it, and may throw to refuse it. */
export type Admission = (tree: string, git: Git) => Promise<void>;

/** Holds a checkout to the tree that it had when its checks began. */
export class CheckoutWatch {
  private now: Listing;

  private constructor(
    private readonly root: string,
    private readonly outputsFile: string,
    private readonly earlierOutputs: Listing,
    private readonly start: Listing,
    readonly tree: string,
  ) {
    this.now = start;
  }

  /** `outputsFile` remembers what checks created here. Losing it costs only a refusal that names those files. */
  static async begin(root: string, outputsFile: string, admit?: Admission): Promise<CheckoutWatch> {
    const outputs = await untrackedOutputs(root, outputsFile);
    return withWorkingTree(root, async (tree, git) => {
      await admit?.(tree, git);
      return new CheckoutWatch(root, outputsFile, outputs, await listingOf(tree, git), tree);
    });
  }

  /** The files that checks have created and git does not ignore. */
  get outputs(): Listing {
    return outputsAfter(this.start, this.now, this.earlierOutputs);
  }

  /** `reports` are files that checks are meant to write. */
  async assertUndisturbedBy(check: string, reports: readonly string[]): Promise<void> {
    this.now = await withWorkingTree(this.root, listingOf);
    const { outputs } = this;
    if (outputs.size + this.earlierOutputs.size > 0)
      replaceFile(this.outputsFile, JSON.stringify(Object.fromEntries(outputs)));
    const disturbed = disturbedPaths(this.start, this.now, this.earlierOutputs).filter(
      (path) => !reports.includes(path),
    );
    if (disturbed.length > 0) throw filesDisturbed(check, disturbed);
  }
}

async function untrackedOutputs(root: string, outputsFile: string): Promise<Listing> {
  const saved = tryReadJson(outputsFile);
  if (!isObject(saved)) return new Map();
  const tracked = new Set(await new Git(root).list(['ls-files', '-z']));
  return new Map(
    Object.entries(saved).flatMap(([path, entry]) => (tracked.has(path) ? [] : [[path, String(entry)]])),
  );
}

async function listingOf(tree: string, git: Git): Promise<Listing> {
  const listing = new Map(
    (await git.list(['ls-tree', '-r', '-z', tree])).map((line) => {
      const tab = line.indexOf('\t');
      return [line.slice(tab + 1), line.slice(0, tab)];
    }),
  );
  const isRepository = (path: string) => listing.get(path)?.startsWith(GITLINK);
  if (![...listing.keys()].some(isRepository)) return listing;
  // A tree holds only a submodule's commit, so it would not name the files that were checked.
  const differing = await git.list(['diff-files', '-z', '--name-only', '--ignore-submodules=untracked']);
  const edited = differing.filter(isRepository);
  if (edited.length > 0)
    throw precondition(
      `a receipt cannot name the uncommitted changes in the submodule ${listSome(edited)}; commit them there, and run the checks again`,
    );
  return listing;
}
