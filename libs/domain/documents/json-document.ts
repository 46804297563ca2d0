import { type ParseError, parse, printParseErrorCode, visit } from 'jsonc-parser';
import { invalid } from '../errors';
import { numberAt } from '../json';
import { checkNesting, checkSize } from '../limits';
import { decodeText } from './decode';
import { checkFormatVersion } from './format-version';
import { conform, type Schema } from './schema';

/** Reads a JSON file that a person wrote. Comments and trailing commas are allowed. */
export function parseDocument<T>(file: string, bytes: Uint8Array, schema: Schema, newestVersion = 1): T {
  checkSize(file, bytes.length);
  const text = decodeText(file, bytes);
  checkNesting(file, text);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error) {
    const line = text.slice(0, error.offset).split('\n').length;
    const problem = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
    throw invalid(`${file}, line ${line}: not valid JSON (${problem.toLowerCase()}); correct that line`);
  }
  refuseRepeatedKeys(file, text);
  checkFormatVersion(file, numberAt(value, 'version') ?? numberAt(value, 'schema_version'), newestVersion);
  return conform<T>(file, schema, value);
}

/** JSON parsers silently keep the last of two equal keys, which would drop a setting unseen. */
function refuseRepeatedKeys(file: string, text: string): void {
  const scopes: Set<string>[] = [];
  visit(text, {
    onObjectBegin: () => void scopes.push(new Set()),
    onObjectEnd: () => void scopes.pop(),
    onObjectProperty: (key, _offset, _length, line) => {
      if (scopes.at(-1)?.has(key))
        throw invalid(`${file}, line ${line + 1}: "${key}" appears twice; keep one`);
      scopes.at(-1)?.add(key);
    },
  });
}
