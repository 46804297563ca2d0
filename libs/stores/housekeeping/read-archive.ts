import { createReadStream } from 'node:fs';
import { link, mkdir, open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { extract, type Header } from 'tar-stream';
import { FoundryError, hasCode, invalid, messageOf, precondition } from '#domain/errors';
import { type Manifest, parseManifest, staysInHome } from '#domain/housekeeping/manifest';
import { numberAt, tryParseJson } from '#domain/json';
import { MAX_INPUT_BYTES } from '#domain/limits';
import { type ArchiveTotals, CLOSING_ENTRY, HOME_PREFIX, MANIFEST_ENTRY } from './archive-format';

type Entry = AsyncIterable<Buffer> & { header: Header; resume(): void };

const damaged = (file: string, cause: string) =>
  precondition(`${file} is damaged or incomplete (${cause}); use another copy of the backup`);

/** Unpacks the home's files into an empty folder. It returns only once the whole archive has proved sound. */
export async function readArchive(
  file: string,
  folder: string,
  onFile: (name: string) => void,
): Promise<{ manifest: Manifest; totals: ArchiveTotals }> {
  const tar = extract();
  const input = createReadStream(file);
  // A failure anywhere in the pipeline surfaces in the loop over its entries.
  pipeline(input, createGunzip(), tar as unknown as NodeJS.WritableStream, () => {});
  try {
    return await unpack(file, tar as unknown as AsyncIterable<Entry>, folder, onFile);
  } catch (error) {
    if (error instanceof FoundryError) throw error;
    if (hasCode(input.errored, 'ENOENT', 'EACCES', 'EISDIR', 'ENOTDIR') && input.bytesRead === 0)
      throw invalid(`cannot read ${file} (${messageOf(error)}); check the path`);
    // These are faults of the disk that it is unpacked onto, and say nothing about the archive.
    if (hasCode(error, 'ENOSPC', 'EDQUOT', 'EACCES', 'EROFS', 'EIO', 'EFBIG')) throw error;
    throw damaged(file, messageOf(error));
  } finally {
    input.destroy();
  }
}

async function unpack(
  file: string,
  entries: AsyncIterable<Entry>,
  folder: string,
  onFile: (name: string) => void,
) {
  const names = new Set<string>();
  const nameInHome = (entryName: string) => {
    const name = entryName.slice(HOME_PREFIX.length);
    if (entryName.startsWith(HOME_PREFIX) && staysInHome(name)) return name;
    throw precondition(
      `${file} has an entry outside the home ("${entryName}"); use a file that \`foundry backup\` wrote`,
    );
  };
  let manifest: Manifest | undefined;
  let closing: unknown;
  let bytes = 0;
  for await (const entry of entries) {
    const { header } = entry;
    if (!manifest) manifest = parseManifest(file, header.name === MANIFEST_ENTRY && (await jsonOf(entry)));
    else if (header.name === CLOSING_ENTRY) closing = await jsonOf(entry);
    else {
      const name = nameInHome(header.name);
      const path = join(folder, name);
      onFile(name);
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      if (header.type === 'file') bytes += await writeEntry(entry, path);
      else if (header.type === 'link' && names.has(nameInHome(header.linkname))) {
        await link(join(folder, nameInHome(header.linkname)), path);
        entry.resume();
      } else throw damaged(file, `"${header.name}" is a ${header.type}, where only files belong`);
      names.add(name);
    }
  }
  if (!manifest || numberAt(closing, 'files') !== names.size || numberAt(closing, 'bytes') !== bytes)
    throw damaged(file, 'it does not hold all that was written to it');
  const missing = manifest.work.find(({ bundle }) => !names.has(bundle));
  if (missing) throw damaged(file, `it lacks the bundle of ${missing.item_id}`);
  const lost = manifest.products?.find(
    ({ name }) => ![...names].some((each) => each.startsWith(`products/${name}/`)),
  );
  if (lost) throw damaged(file, `it lacks the product ${lost.name}`);
  return { manifest, totals: { files: names.size, bytes } };
}

async function jsonOf(entry: Entry): Promise<unknown> {
  if (entry.header.size > MAX_INPUT_BYTES) throw new Error(`${entry.header.name} is too large`);
  return tryParseJson((await buffer(entry)).toString());
}

async function writeEntry(entry: Entry, path: string): Promise<number> {
  const { mode, mtime, size } = entry.header;
  // An agent's script stays executable, and nothing is readable by others.
  const output = await open(path, 'wx', 0o600 | (mode & 0o100));
  try {
    for await (const chunk of entry) await output.writeFile(chunk);
    await output.utimes(mtime, mtime);
    await output.sync();
    return size;
  } finally {
    await output.close();
  }
}
