import { describe, expect, test } from '@jest/globals';
import { parseDocument } from './json-document';
import { listOf, NONBLANK, type Schema } from './schema';

const SCHEMA: Schema = {
  type: 'object',
  required: ['name'],
  properties: {
    name: NONBLANK,
    steps: listOf({ type: 'object', properties: { level: { enum: ['patch', 'minor'] } } }),
  },
};
const CLEAN = '{\n"name": "Zoë",\n"steps": [{"level": "minor"}]\n}';
const read = (content: string | Buffer) => parseDocument('f.json', Buffer.from(content), SCHEMA);

test.each([
  ['a BOM', `\uFEFF${CLEAN}`],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['UTF-16 LE', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
  ['UTF-16 BE without a BOM', Buffer.from(CLEAN, 'utf16le').swap16()],
  ['comments and a trailing comma', `// mine\n${CLEAN.replace('}]', '}, /* more later */],')}`],
  ['stray case and spaces in an enum', CLEAN.replace('minor', ' Minor ')],
])('a file with %s reads like the clean one', (_what, content) => {
  expect(read(content)).toEqual({ name: 'Zoë', steps: [{ level: 'minor' }] });
});

test('a key that resembles none of ours is kept', () => {
  expect(read('{"name":"a","owner":"team"}')).toEqual({ name: 'a', owner: 'team' });
});

describe('a refusal names the place and the fix', () => {
  test.each([
    ['{\n"name": "a"\n"steps": []}', 'f.json, line 3: not valid JSON (comma expected)'],
    ['{"name":"a","step":[]}', 'unknown key "step"; did you mean "steps"?'],
    ['{"name":"a","steps":[{"Level":"minor"}]}', 'unknown key "steps[0].Level"; did you mean "level"?'],
    [
      '{"name":"a","steps":[{"level":"minr"}]}',
      'steps[0].level is "minr" (did you mean "minor"?); use one of patch, minor',
    ],
    ['{"name":"a",\n"name":"b"}', 'line 2: "name" appears twice'],
    ['{}', 'the top level has no "name"'],
    ['{"name":" "}', 'name is empty'],
    ['{"name":"a","version":2}', 'format version 2'],
    ['['.repeat(100_000), 'nests deeper than 64 levels'],
    [Buffer.from('{"name":"Zoë"}', 'latin1'), 'save it as UTF-8'],
  ])('case %#', (content, message) => {
    expect(() => read(content)).toThrow(message);
  });
});
