import { copyFileSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { hasCode, invalid } from '#domain/errors';
import { leavesFolder } from '#domain/gates/definitions';
import type { ProcessExit } from '#domain/processes/exit';
import { existsWithoutLinks, readPlainFile } from '#stores/scoped/plain-files';
import { agentGitEnvironment } from './agents/agent-environment';
import { Git } from './git/git';
import { type Fence, within } from './processes/fence';
import type { Place, PlacedLaunch } from './processes/place';
import { runSession } from './processes/runner';

function inside(path: string): string {
  if (leavesFolder(path)) throw invalid(`${path} leaves the repository; use a path inside it`);
  return posix.normalize(path);
}

/** A folder on this machine. `git` is asked for the identity and the remotes. */
export class FolderPlace implements Place {
  constructor(
    readonly folder: string,
    private readonly git = new Git(folder),
    private readonly fence?: Fence,
  ) {}

  async run(
    sessionFolder: string,
    launch: PlacedLaunch,
    onTick: (awakeMs: number) => void,
  ): Promise<ProcessExit> {
    return runSession(sessionFolder, await this.resolve(launch), onTick);
  }

  /** The launch with this machine's paths, and git's settings. */
  async resolve({ cwd = '.', pathVariables = {}, commits, ...launch }: PlacedLaunch) {
    const paths = Object.entries(pathVariables).map(([name, path]) => [name, join(this.folder, path)]);
    const env = {
      ...launch.env,
      ...Object.fromEntries(paths),
      ...(commits && (await agentGitEnvironment(this.git))),
    };
    return { ...launch, cwd: join(this.folder, cwd), env };
  }

  async readFile(path: string, mostBytes?: number): Promise<Buffer> {
    return readPlainFile(this.folder, inside(path), mostBytes);
  }

  async sizeOf(path: string): Promise<number | undefined> {
    try {
      return statSync(join(this.folder, path)).size;
    } catch (error) {
      if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP')) return undefined;
      throw error;
    }
  }

  async putFile(path: string, source: string): Promise<void> {
    await this.makeFolder(posix.dirname(path));
    await this.remove(path);
    await within(this.fence, () => copyFileSync(source, join(this.folder, path)));
  }

  async makeFolder(path: string): Promise<void> {
    if (!existsWithoutLinks(this.folder, inside(path)))
      await within(this.fence, () => mkdirSync(join(this.folder, path), { recursive: true }));
  }

  async remove(path: string): Promise<void> {
    // Through a linked folder, the file that goes would be somebody else's.
    if (existsWithoutLinks(this.folder, posix.dirname(inside(path))))
      await within(this.fence, () => rmSync(join(this.folder, path), { recursive: true, force: true }));
  }
}
