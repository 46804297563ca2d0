import { type BigIntStats, lstatSync, mkdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '#domain/ids';
import { replaceFile } from '#stores/files/atomic';
import { ifPossible } from '#stores/files/if-possible';
import { existsWithoutLinks } from '#stores/scoped/plain-files';
import { ensurePrivateState, PRIVATE_STATE } from '#stores/scoped/private-state';

const FOLDER = `${PRIVATE_STATE}/cache/fingerprint`;
/** git compares whole seconds, and the coarsest file systems count in twos. */
const SETTLING_MS = 2000;

/** Whether any edit after `nowMs` is sure to give the file another change time. No program can set that time. */
export const isSettled = ({ ctimeMs }: BigIntStats, nowMs: number) => Number(ctimeMs) + SETTLING_MS <= nowMs;

/** The same as before only if a file or folder that had settled is untouched. */
export const identityOf = (stats: BigIntStats | undefined) =>
  stats ? [stats.dev, stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join() : '';

/** The cache only saves time, so a full disk, a read-only checkout or a damaged file must not fail a fingerprint. */
export class CacheFolder {
  readonly path: string;

  constructor(private readonly root: string) {
    this.path = join(root, FOLDER);
  }

  /** Makes the folder and gives the time by the file system's clock, which on a shared volume is not ours. */
  open(): number | undefined {
    return ifPossible(() => {
      if (!existsWithoutLinks(this.root, FOLDER)) {
        ensurePrivateState(this.root);
        mkdirSync(this.path, { recursive: true, mode: 0o700 });
      }
      utimesSync(this.path, new Date(), new Date());
      return lstatSync(this.path).ctimeMs;
    });
  }

  /** Gives only what `write` wrote under this name, byte for byte. */
  read<T>(name: string): T | undefined {
    return ifPossible(() => {
      const [seal, json = ''] = readFileSync(join(this.path, name), 'utf8').split('\n');
      return seal === sha256(json) ? (JSON.parse(json) as T) : undefined;
    });
  }

  write(name: string, value: unknown): void {
    const json = JSON.stringify(value);
    ifPossible(() => replaceFile(join(this.path, name), `${sha256(json)}\n${json}`));
  }
}
