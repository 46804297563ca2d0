import { closeSync, constants, fstatSync, lstatSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode, invalid, notFound } from '#domain/errors';
import { MAX_INPUT_BYTES } from '#domain/limits';

/** Refuses a path from the project's root if any step of it is a symbolic link. Tells whether it exists. */
export function existsWithoutLinks(root: string, path: string): boolean {
  const steps = path.split('/');
  for (let count = 1; count <= steps.length; count++) {
    const step = steps.slice(0, count).join('/');
    try {
      if (lstatSync(join(root, step)).isSymbolicLink())
        throw invalid(
          `${step === path ? path : `${path} lies under ${step}, which`} is a symlink; put the real file there`,
        );
    } catch (error) {
      if (hasCode(error, 'ENOENT', 'ENOTDIR')) return false;
      throw error;
    }
  }
  return true;
}

/** The bytes of an ordinary file in the project. A missing one is NOT_FOUND. */
export function readPlainFile(root: string, path: string, maxBytes = MAX_INPUT_BYTES): Buffer {
  if (!existsWithoutLinks(root, path))
    throw notFound(`${path} does not exist; create it, or correct the path`);
  // Opening a pipe would otherwise wait for its writer.
  const fd = openSync(join(root, path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(fd);
    if (!stats.isFile()) throw invalid(`${path} is not an ordinary file; give the path of one`);
    const limit = maxBytes < 1024 ** 2 ? `${maxBytes / 1024} KiB` : `${maxBytes / 1024 ** 2} MiB`;
    if (stats.size > maxBytes)
      throw invalid(`${path} is oversized, at ${stats.size} bytes; keep it to ${limit}`);
    return readFileSync(fd);
  } finally {
    closeSync(fd);
  }
}
