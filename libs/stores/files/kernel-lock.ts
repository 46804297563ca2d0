import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { hasCode } from '#domain/errors';

interface Addon {
  tryLock(fd: number, offset: number, length: number, exclusive: boolean): void;
}

let addon: Addon | undefined;

/** The package's own loader takes 20 ms to find this file, which every keeper would pay. Its version is pinned. */
function loadAddon(): Addon {
  const load = createRequire(import.meta.url);
  const folder = dirname(load.resolve('fs-native-extensions'));
  return load(join(folder, 'prebuilds', `${process.platform}-${process.arch}`, 'fs-native-extensions.node'));
}

/** Locks the whole of an open file, unless another holds it. */
export function tryLock(fd: number, { shared }: { shared: boolean }): boolean {
  addon ??= loadAddon();
  try {
    addon.tryLock(fd, 0, 0, !shared);
    return true;
  } catch (error) {
    if (hasCode(error, 'EAGAIN')) return false;
    throw error;
  }
}
