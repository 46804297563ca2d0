import { crc32, deflateSync } from 'node:zlib';
import sharp from 'sharp';

const SIGNATURE_AND_HEADER = 33;

export const blank = (width: number, height: number) =>
  sharp({ create: { width, height, channels: 3, background: 'white' } });

function pngChunk(type: string, data: Buffer): Buffer {
  const chunk = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  chunk.writeUInt32BE(data.length);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return chunk;
}

export const withChunk = (png: Buffer, type: string, data: Buffer) =>
  Buffer.concat([
    png.subarray(0, SIGNATURE_AND_HEADER),
    pngChunk(type, data),
    png.subarray(SIGNATURE_AND_HEADER),
  ]);

/** A PNG whose chunks are all sound, around any rows of pixels. */
export const withRows = (png: Buffer, rows: Buffer) =>
  Buffer.concat([
    png.subarray(0, SIGNATURE_AND_HEADER),
    pngChunk('IDAT', deflateSync(rows)),
    pngChunk('IEND', Buffer.alloc(0)),
  ]);

/** The same picture, in a file of exactly this many bytes. */
export const paddedTo = (png: Buffer, bytes: number) =>
  withChunk(png, 'paDd', Buffer.alloc(bytes - png.length - 12));
