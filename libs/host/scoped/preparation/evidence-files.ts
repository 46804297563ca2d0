import { isUtf8 } from 'node:buffer';
import zlib from 'node:zlib';
import { invalid } from '#domain/errors';
import { sha256 } from '#domain/ids';
import { DAMAGED_PIXELS, pngFault } from '#domain/scoped/preparation/png';
import type { Preview, Screenshot } from '#domain/scoped/preparation/preview';
import { readPlainFile } from '#stores/scoped/plain-files';

const MIB = 1024 * 1024;
const MOST_IMAGE_BYTES = 8 * MIB;
const MOST_BYTES_OF_IMAGES = 32 * MIB;
const MOST_SOURCE_BYTES = 256 * 1024;

/** The very bytes that were checked, so that these are what gets frozen. */
export interface EvidenceFile {
  original: string;
  bytes: Buffer;
}

export async function readImages(root: string, shots: readonly Screenshot[]): Promise<EvidenceFile[]> {
  const images = shots.map((shot) => ({
    shot,
    original: shot.path,
    bytes: readPlainFile(root, shot.path, MOST_IMAGE_BYTES),
  }));
  const total = images.reduce((sum, { bytes }) => sum + bytes.length, 0);
  if (total > MOST_BYTES_OF_IMAGES)
    throw invalid(`the images are oversized, at ${total} bytes together; keep them to 32 MiB`);
  for (const { shot, original, bytes } of images) {
    const fault = await imageFault(bytes, shot);
    if (fault)
      throw invalid(
        `${original} ${fault}; capture it again at scale 1, as a non-interlaced 8-bit RGB or RGBA PNG`,
      );
    if (sha256(bytes) !== shot.sha256)
      throw invalid(`${original} does not have the sha256 that the report gives; hash it again`);
  }
  return images.map(({ original, bytes }) => ({ original, bytes }));
}

async function imageFault(bytes: Buffer, shot: Screenshot): Promise<string | undefined> {
  const { default: sharp } = await import('sharp');
  const open = async () => sharp(bytes, { failOn: 'warning' });
  const header = await open()
    .then((image) => image.metadata())
    .catch(() => undefined);
  // A PNG whose pixels stop short has a sound header, so all of it is decoded.
  const decode = () => open().then((image) => image.raw().toBuffer());
  return (
    pngFault(bytes, header, shot, zlib) ??
    decode().then(
      () => undefined,
      () => DAMAGED_PIXELS,
    )
  );
}

export function readComponentSources(root: string, { components }: Preview): EvidenceFile[] {
  return [...new Set(components.map(({ source }) => source))].map((original) => {
    const bytes = readPlainFile(root, original, MOST_SOURCE_BYTES);
    if (!isUtf8(bytes) || bytes.includes(0))
      throw invalid(`${original} is not UTF-8 text; name the component's source file`);
    return { original, bytes };
  });
}
