import { createReadStream } from 'node:fs';
import { decodeText } from '#domain/documents/decode';
import { invalid, messageOf } from '#domain/errors';
import { checkSize, MAX_INPUT_BYTES } from '#domain/limits';

/** The text of a file that a person wrote, or of stdin for `-`. */
export async function readInput(file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > MAX_INPUT_BYTES) break;
    }
  } catch (error) {
    throw invalid(`cannot read ${file} (${messageOf(error)}); check the path`);
  }
  checkSize(file === '-' ? 'the input' : file, bytes);
  return decodeText(file, Buffer.concat(chunks));
}
