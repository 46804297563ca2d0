import type { Screenshot } from './preview';

const SIGNATURE = '89504e470d0a1a0a';
const COLOUR_FAULTS: Record<number, string> = { 0: 'is greyscale', 3: 'is a palette PNG', 4: 'is greyscale' };

export const DAMAGED_PIXELS = 'has pixel data that is truncated or damaged';

interface Zlib {
  crc32(data: Uint8Array): number;
  inflateSync(data: Uint8Array, options: { maxOutputLength: number }): Uint8Array;
}

/** What is wrong with a PNG's structure, if anything. Only decoding it can vouch for its pixels. */
export function pngFault(
  bytes: Buffer,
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
  if (types[0] !== 'IHDR' || bytes.readUInt32BE(8) !== 13 || !types.includes('IDAT'))
    return 'lacks a header or pixels';
  if (types.includes('acTL')) return 'is animated';
  const [depth, colour = 0, , , interlace] = bytes.subarray(24, 29);
  if (colour !== 2 && colour !== 6) return COLOUR_FAULTS[colour] ?? 'has an unknown colour type';
  if (depth !== 8) return `is ${depth}-bit`;
  if (interlace !== 0) return 'is interlaced';
  const size = `${bytes.readUInt32BE(16)}x${bytes.readUInt32BE(20)}`;
  if (size !== `${width}x${height}`) return `is the wrong size, ${size} where ${width}x${height} is declared`;
  // Each row begins with the byte that names its filter.
  const length = height * (1 + width * (colour === 6 ? 4 : 3));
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
