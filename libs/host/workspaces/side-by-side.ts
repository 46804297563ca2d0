import { isAbsolute, join } from 'node:path';
import type { ProcessExit } from '#domain/processes/exit';
import { makeFolder } from '#stores/files/atomic';
import { deleteTree } from '../deletion';
import { FolderPlace } from '../folder-place';
import { Git } from '../git/git';
import { type Fence, within } from '../processes/fence';
import type { Place, PlacedLaunch } from '../processes/place';
import { runInSandbox } from '../sandbox/sandboxed-place';
import { SandboxedWorkspace, type SandboxTerms } from './sandboxed-workspace';
import type { Workspace } from './workspace';

interface SideBySideAddress {
  /** Holds the place, and what its sandbox keeps. */
  folder: string;
  workspaces: readonly Workspace[];
  fence?: Fence;
  /** With it, every workspace must be sandboxed too, since a process could write the git config of any. */
  sandbox?: Omit<SandboxTerms, 'kept'>;
}

/**
 * A place whose folders are workspaces. They are real folders, and none is ignored, since an agent CLI reads only
 * below where it starts, and its search follows no link.
 */
export class SideBySide implements Place {
  readonly isSandboxed: boolean;
  private readonly place: FolderPlace;

  constructor(
    readonly folder: string,
    private readonly address: SideBySideAddress,
  ) {
    this.isSandboxed = address.sandbox !== undefined;
    this.place = new FolderPlace(this.folder, undefined, address.fence);
  }

  /** Codex starts only in a repository, and one here keeps the ignore rules of any above from hiding the copies. */
  async prepareForAgent(): Promise<void> {
    const { fence } = this.address;
    await within(fence, () => makeFolder(this.folder));
    const git = new Git(this.folder, {}, fence);
    await git.run(['init', '--quiet', '--template=', '--bare', '.git']);
    // `git grep` would skip every copy and find nothing. This makes it fail, and Gemini then uses plain grep.
    await git.run(['config', '--file', '.git/config', 'grep.threads', '-1']);
  }

  async run(
    sessionFolder: string,
    launch: PlacedLaunch,
    onTick: (awakeMs: number) => void,
  ): Promise<ProcessExit> {
    const { folder, workspaces, sandbox } = this.address;
    // An agent that is committed is the first project's.
    const [program = '', ...args] = launch.argv;
    const isCommitted = launch.agent && program.includes('/') && !isAbsolute(program);
    const argv = isCommitted ? [join(workspaces[0]?.folder ?? '', program), ...args] : launch.argv;
    if (!sandbox) return this.place.run(sessionFolder, { ...launch, argv }, onTick);

    const parts = workspaces.map((workspace) => {
      if (workspace instanceof SandboxedWorkspace) return workspace.mounted;
      throw new Error(`${workspace.folder} has no sandbox, and lies beside a workspace that has one`);
    });
    const terms = {
      ...sandbox,
      // Caches of its own, so that one project's code can leave nothing for another's later checks.
      kept: join(folder, 'sandbox'),
      work: { files: this.folder },
      // The folder itself is not writable, so that no workspace can be swapped for a link.
      writable: parts.flatMap(({ work }) => Object.values(work)),
      read: parts.flatMap(({ read }) => read),
    };
    return runInSandbox(terms, sessionFolder, await this.place.resolve({ ...launch, argv }), onTick);
  }

  readFile = (path: string, mostBytes?: number) => this.place.readFile(path, mostBytes);
  sizeOf = (path: string) => this.place.sizeOf(path);
  putFile = (path: string, source: string) => this.place.putFile(path, source);
  makeFolder = (path: string) => this.place.makeFolder(path);
  remove = (path: string) => this.place.remove(path);

  /** Harmless if it is gone already. */
  async dispose(): Promise<void> {
    const { folder, workspaces, fence } = this.address;
    for (const workspace of workspaces) await workspace.dispose();
    await within(fence, () => deleteTree(folder));
  }
}
