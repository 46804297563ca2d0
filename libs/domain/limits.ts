import { invalid } from './errors';

export const MAX_INPUT_BYTES = 1024 * 1024;
const MAX_NESTING = 64;
const MAX_NAME_LENGTH = 200;

export function checkSize(what: string, bytes: number): void {
  if (bytes > MAX_INPUT_BYTES) throw invalid(`${what} is ${bytes} bytes; shorten it to 1 MiB or less`);
}

/** Counts brackets instead of parsing, so that a hostile depth never reaches a recursive parser. */
export function checkNesting(what: string, json: string): void {
  let depth = 0;
  let inString = false;
  for (let index = 0; index < json.length; index++) {
    const character = json[index];
    if (inString) {
      if (character === '\\') index++;
      else if (character === '"' || character === '\n') inString = false;
    } else if (character === '"') inString = true;
    else if (character === ']' || character === '}') depth--;
    else if ((character === '[' || character === '{') && ++depth > MAX_NESTING) {
      throw invalid(`${what} nests deeper than ${MAX_NESTING} levels; flatten it`);
    }
  }
}

export function checkName(what: string, name: string): void {
  if (name.trim() === '') throw invalid(`${what} is empty; give one`);
  if ([...name].length > MAX_NAME_LENGTH) {
    throw invalid(`${what} is too long; keep it to ${MAX_NAME_LENGTH} characters`);
  }
  if (/\p{Cc}/u.test(name)) throw invalid(`${what} contains a control character; remove it`);
}
