import { expect, test } from '@jest/globals';
import { sha256 } from '#domain/ids';
import { blank, paddedTo, withChunk, withRows } from '#test/png';
import { scratchFolder, writeFiles } from '#test/scratch';
import { readImages } from './evidence-files';

const MIB = 1024 ** 2;
const SIDE = 240;
const ROWS = SIDE * (1 + SIDE * 3);
const root = scratchFolder();
const good = await blank(SIDE, SIDE).png().toBuffer();

function read(...images: Buffer[]) {
  const shots = images.map((bytes, index) => {
    const path = `${index}.png`;
    writeFiles(root, { [path]: bytes });
    return { screen: 'BOOK', state: path, width: SIDE, height: SIDE, path, sha256: sha256(bytes) };
  });
  return readImages(root, shots);
}

test('RGB and RGBA are read, with or without a colour profile or a transparent colour', async () => {
  const rgba = await blank(SIDE, SIDE).ensureAlpha().withIccProfile('p3').png().toBuffer();
  const images = [good, rgba, withRows(good, Buffer.alloc(ROWS)), withChunk(good, 'tRNS', Buffer.alloc(6))];
  expect((await read(...images)).map(({ bytes }) => sha256(bytes))).toEqual(images.map(sha256));
});

test('an image may have 8 MiB, and all of them 32 MiB', async () => {
  const four = Array<Buffer>(4).fill(paddedTo(good, 8 * MIB));
  expect(await read(...four)).toHaveLength(4);
  await expect(read(...four, good)).rejects.toThrow('32 MiB');
  await expect(read(paddedTo(good, 8 * MIB + 1))).rejects.toThrow('0.png is oversized');
});

test.each([
  ['lacks its last byte of pixels', withRows(good, Buffer.alloc(ROWS - 1))],
  ['has more rows than it declares', withRows(good, Buffer.alloc(ROWS * 2))],
  ['names a filter that does not exist', withRows(good, Buffer.alloc(ROWS, 9))],
  ['has a second header', withChunk(good, 'IHDR', good.subarray(16, 29))],
  ['has an unknown critical chunk', withChunk(good, 'WHAT', Buffer.alloc(4))],
])('a PNG with sound CRCs is refused if it %s', async (_fault, bytes) => {
  await expect(read(bytes)).rejects.toThrow(/^0\.png has .*damaged/);
});
