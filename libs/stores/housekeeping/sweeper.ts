import { lstat, readdir, rmdir, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode, messageOf } from '#domain/errors';

export interface Tally {
  files: number;
  bytes: number;
}

/** Deletes files and counts them. One that another process deletes first is that process's to count. */
export class Sweeper {
  /** What could not be deleted, which stops nothing else. */
  readonly failures: string[] = [];
  private readonly countedLinks = new Set<string>();

  constructor(private readonly dryRun: boolean) {}

  /** A folder goes with all that it holds. A symbolic link is never followed. */
  async remove(path: string, tally: Tally): Promise<void> {
    await this.attempt(path, async () => {
      const stats = await lstat(path);
      if (stats.isDirectory()) {
        for (const name of await readdir(path)) await this.remove(join(path, name), tally);
        return this.removeIfEmpty(path);
      }
      if (!this.dryRun) await unlink(path);
      tally.files++;
      // A check's log has two names, and takes its space once.
      const identity = `${stats.dev}:${stats.ino}`;
      if (!this.countedLinks.has(identity)) tally.bytes += stats.size;
      if (stats.nlink > 1) this.countedLinks.add(identity);
    });
  }

  async removeIfEmpty(folder: string): Promise<void> {
    if (!this.dryRun) await this.attempt(folder, () => rmdir(folder));
  }

  private async attempt(path: string, removal: () => Promise<void>): Promise<void> {
    try {
      await removal();
    } catch (error) {
      if (!hasCode(error, 'ENOENT', 'ENOTEMPTY'))
        this.failures.push(`cannot delete ${path} (${messageOf(error)}); check its permissions`);
    }
  }
}
