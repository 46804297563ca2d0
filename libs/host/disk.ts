import { existsSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { precondition } from '#domain/errors';
import { type Environment, numberSetting } from '#domain/processes/environment';

/** Refuses new work when free space is below both the absolute and the relative minimum. */
export function checkFreeDisk(path: string, env: Environment): void {
  let folder = path;
  while (!existsSync(folder)) folder = dirname(folder);
  const { bavail, blocks, bsize } = statfsSync(folder);
  const freeGb = (bavail * bsize) / 2 ** 30;
  const low =
    freeGb < numberSetting(env.FOUNDRY_MIN_FREE_DISK_GB, 1) &&
    (100 * bavail) / blocks < numberSetting(env.FOUNDRY_MIN_FREE_DISK_PERCENT, 10);
  if (low) {
    throw precondition(
      `only ${freeGb.toFixed(1)} GB is free at ${folder}; make room, or lower FOUNDRY_MIN_FREE_DISK_GB`,
    );
  }
}
