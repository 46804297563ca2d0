import { join } from 'node:path';
import { hasCode } from '#domain/errors';
import { sha256 } from '#domain/ids';
import { existsWithoutLinks } from '#stores/scoped/plain-files';
import { CacheFolder, identityOf, isSettled } from './cache-folder';
import { fileState, ifReachable, MISSING, onDisk, type RawPath, rawPath, statsOf } from './file-state';
import { entriesOf, isPrivate } from './listing';

const CACHE = 'inputs-1';
/** Running Python writes its caches among the sources. */
const LEFT_OUT = ['.git', '__pycache__'];

interface Walk {
  /** A hash of the files' paths. */
  key: string;
  files: RawPath[];
}

interface Remembered {
  kinds: string;
  key: string;
  folders: [path: RawPath, identity: string][];
}

/** The files in the checks' `inputs`, whatever git makes of them. `.` adds nothing to the checkout's own files. */
export class DeclaredInputs {
  /** Whether each path is a file, a folder, a link or missing. */
  readonly kinds: [path: string, kind: string][];
  private readonly cache: CacheFolder;
  private walked?: Walk;

  constructor(
    private readonly root: string,
    declared: readonly string[],
  ) {
    this.kinds = declared.map((path) => [path, kindOf(root, path)]);
    this.cache = new CacheFolder(root);
  }

  /** The key of a walk. None is needed while no folder has changed, as a new or removed name changes its folder. */
  key(): string {
    const last = this.walked ? undefined : this.cache.read<Remembered>(CACHE);
    const stands = ([path, identity]: [RawPath, string]) =>
      identityOf(statsOf(onDisk(this.root, path))) === identity;
    return last?.kinds === JSON.stringify(this.kinds) && last.folders.every(stands)
      ? last.key
      : this.walk().key;
  }

  walk(): Walk {
    this.walked ??= this.walkAndRemember();
    return this.walked;
  }

  private walkAndRemember(): Walk {
    const pathsOf = (wanted: string) =>
      this.kinds.flatMap(([path, kind]) => (kind === wanted && path !== '.' ? rawPath(path) : []));
    const files = pathsOf('file');
    const waiting = pathsOf('folder');
    const now = waiting.length > 0 ? this.cache.open() : undefined;
    const folders: Remembered['folders'] = [];
    let settled = now !== undefined;
    for (const folder of waiting) {
      if (isPrivate(folder)) continue;
      const stats = statsOf(onDisk(this.root, folder));
      settled &&= stats !== undefined && isSettled(stats, now ?? 0);
      folders.push([folder, identityOf(stats)]);
      for (const entry of entriesOf(this.root, folder))
        if (!LEFT_OUT.includes(entry.name))
          (entry.isDirectory() ? waiting : files).push(`${folder}/${entry.name}`);
    }
    const key = sha256(files.join('\0'));
    if (settled)
      this.cache.write(CACHE, { kinds: JSON.stringify(this.kinds), key, folders } satisfies Remembered);
    return { key, files };
  }
}

function kindOf(root: string, path: string): string {
  try {
    if (!ifReachable(() => existsWithoutLinks(root, path))) return MISSING;
    return statsOf(join(root, path))?.isDirectory() ? 'folder' : 'file';
  } catch (error) {
    if (hasCode(error, 'INVALID_ARGUMENT')) return `link ${fileState(join(root, path)).state}`;
    throw error;
  }
}
