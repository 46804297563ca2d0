import { existsSync, read } from 'node:fs';
import { link, open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { createGzip } from 'node:zlib';
import { type Pack, pack } from 'tar-stream';
import { FoundryError, hasCode } from '#domain/errors';
import type { Manifest } from '#domain/housekeeping/manifest';
import { syncFolder } from '../files/atomic';
import { cannotSave, formatStore, persisting } from '../files/json-store';
import { type ArchiveTotals, CLOSING_ENTRY, HOME_PREFIX, MANIFEST_ENTRY } from './archive-format';
import type { OpenFile } from './cut';
import { temporaryPath } from './home-files';

const CHUNK_BYTES = 256 * 1024;
const readAt = promisify(read);

export type ArchiveSource = OpenFile & { name: string };

export function refuseToOverwrite(file: string): void {
  if (existsSync(file))
    throw new FoundryError('ALREADY_EXISTS', `${file} exists already; give another name, or delete it first`);
}

/** The file appears whole or not at all, and only its owner can read it. */
export function writeArchive(
  file: string,
  manifest: Manifest,
  sources: AsyncIterable<ArchiveSource>,
): Promise<ArchiveTotals> {
  const temporary = temporaryPath(file);
  return persisting(cannotSave(file), async () => {
    const output = await open(temporary, 'wx', 0o600);
    try {
      const tar = pack();
      // A file stream would close the descriptor, which has yet to be synced.
      const sink = new Writable({
        write: (chunk: Buffer, _encoding, done) => void output.writeFile(chunk).then(() => done(), done),
      });
      const [written, filled] = await Promise.allSettled([
        pipeline(tar as unknown as NodeJS.ReadableStream, createGzip(), sink),
        fill(tar, manifest, sources).catch((error: Error) => {
          tar.destroy(error);
          throw error;
        }),
      ]);
      if (written.status === 'rejected') throw written.reason;
      if (filled.status === 'rejected') throw filled.reason;
      await output.sync();
      await publish(temporary, file);
      return filled.value;
    } finally {
      await rm(temporary, { force: true });
      await output.close();
    }
  });
}

async function fill(
  tar: Pack,
  manifest: Manifest,
  sources: AsyncIterable<ArchiveSource>,
): Promise<ArchiveTotals> {
  const totals = { files: 0, bytes: 0 };
  const add = (header: Parameters<Pack['entry']>[0], content = '') =>
    new Promise<void>((resolve, reject) => {
      tar
        .entry({ mode: 0o600, ...header }, content, (error) => (error ? reject(error) : resolve()))
        .on('error', reject);
    });
  await add({ name: MANIFEST_ENTRY }, formatStore(manifest));
  const firstNames = new Map<string, string>();
  for await (const source of sources) {
    const { size, mode, mtime, dev, ino, nlink } = source.stats;
    const name = HOME_PREFIX + source.name;
    const linkname = nlink > 1 ? firstNames.get(`${dev}:${ino}`) : undefined;
    totals.files++;
    if (linkname !== undefined) {
      await add({ name, type: 'link', linkname });
      continue;
    }
    if (nlink > 1) firstNames.set(`${dev}:${ino}`, name);
    const entry = tar.entry({ name, type: 'file', size, mode: mode & 0o777, mtime });
    await pipeline(contentOf(source), entry as unknown as NodeJS.WritableStream);
    totals.bytes += size;
  }
  await add({ name: CLOSING_ENTRY }, formatStore(totals));
  tar.finalize();
  return totals;
}

async function* contentOf({ fd, stats, name }: ArchiveSource): AsyncGenerator<Buffer> {
  for (let position = 0; position < stats.size; ) {
    const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, stats.size - position));
    const { bytesRead } = await readAt(fd, buffer, 0, buffer.length, position);
    if (bytesRead === 0)
      throw new FoundryError('UNAVAILABLE', `${name} shrank while it was being saved; try again`);
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

/** A link never replaces a file. Removable disks often have no links, and there a last look has to do. */
async function publish(temporary: string, file: string): Promise<void> {
  try {
    await link(temporary, file);
  } catch (error) {
    refuseToOverwrite(file);
    if (!hasCode(error, 'EPERM', 'ENOTSUP', 'ENOSYS')) throw error;
    await rename(temporary, file);
  }
  syncFolder(dirname(file));
}
