import type { Screenshot } from './preview';

const SIGNATURE = '89504e470d0a1a0a';

export const DAMAGED_PIXELS = 'has pixel data that is truncated or damaged';

/** As the image library reads it. */
interface Header {
  width: number;
  height: number;
  channels: number;
  bitsPerSample?: number;
  isPalette: boolean;
  isProgressive: boolean;
}

interface Zlib {
  crc32(data: Uint8Array): number;
  inflateSync(data: Uint8Array, options: { maxOutputLength: number }): Uint8Array;
}

/** What is wrong with a PNG, if anything. Its chunks are walked here, since decoders pass over what they do not need. */
export function pngFault(
  bytes: Buffer,
  header: Header | undefined,
  { width, height }: Pick<Screenshot, 'width' | 'height'>,
  zlib: Zlib,
): string | undefined {
  if (bytes.toString('hex', 0, 8) !== SIGNATURE) return 'is not a PNG';
  const types: string[] = [];
  const pixels: Buffer[] = [];
  let offset = 8;
  while (types.at(-1) !== 'IEND') {
    const end =
      offset + 12 > bytes.length ? Number.POSITIVE_INFINITY : offset + 12 + bytes.readUInt32BE(offset);
    if (end > bytes.length) return 'is truncated';
    if (zlib.crc32(bytes.subarray(offset + 4, end - 4)) !== bytes.readUInt32BE(end - 4))
      return 'has a damaged chunk';
    types.push(bytes.toString('latin1', offset + 4, offset + 8));
    if (types.at(-1) === 'IDAT') pixels.push(bytes.subarray(offset + 8, end - 4));
    offset = end;
  }
  if (offset < bytes.length) return 'has data after its end';
  if (types.includes('acTL')) return 'is animated';
  if (!header) return 'has a missing or damaged header';
  if (header.isPalette) return 'is a palette PNG';
  if (header.channels < 3) return 'is greyscale';
  if (header.bitsPerSample !== 8) return `is ${header.bitsPerSample}-bit`;
  if (header.isProgressive) return 'is interlaced';
  const size = `${header.width}x${header.height}`;
  if (size !== `${width}x${height}`) return `is the wrong size, ${size} where ${width}x${height} is declared`;
  // Each row begins with the byte that names its filter. A transparent colour is read as a channel, but is not stored.
  const channels = types.includes('tRNS') ? 3 : header.channels;
  const length = height * (1 + width * channels);
  return inflatesTo(zlib, Buffer.concat(pixels), length) ? undefined : DAMAGED_PIXELS;
}

/** A decoder stops at the last row, and so accepts a stream that goes on past it. */
function inflatesTo(zlib: Zlib, compressed: Buffer, length: number): boolean {
  try {
    return zlib.inflateSync(compressed, { maxOutputLength: length }).length === length;
  } catch {
    return false;
  }
}
