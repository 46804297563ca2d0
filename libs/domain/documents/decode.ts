import { invalid } from '../errors';

/** Decodes a file that a person saved: UTF-8 or UTF-16, with or without a BOM, with any line ending. */
export function decodeText(file: string, bytes: Uint8Array): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw invalid(`${file} is neither UTF-8 nor UTF-16; save it as UTF-8`);
  }
}

function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be';
  return 'utf-8';
}
