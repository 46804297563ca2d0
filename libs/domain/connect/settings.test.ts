import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { jsonSettings } from './json-settings';
import type { SettingsFormat } from './settings-format';
import { tomlSettings } from './toml-settings';

const ENTRY = { command: 'a "b" # c', args: ['$&', '// d'], env: { A: 'é\\' } };
const file = (text: string) => ({ path: 'settings', text });
const json = jsonSettings('mcp');

function expectRoundTrip(format: SettingsFormat, original: string): void {
  expect(format.find(file(original))).toBeUndefined();
  const { text, scaffold } = format.add(file(original), { command: 'old' });
  const replaced = format.replace(file(text), ENTRY);
  expect(format.find(file(replaced))).toEqual({ value: ENTRY, annotated: false });
  expect(format.remove(file(replaced), scaffold)).toBe(original);
}

describe('JSON settings', () => {
  test('removal undoes an addition, whatever stands between the tokens', () => {
    const gap = fc.constantFrom(
      '',
      '',
      ' ',
      '\n',
      '\r\n\t',
      '\n    ',
      ' // a, }\n',
      '/* b, */',
      ' // c \r\n ',
    );
    const shape = fc.constantFrom(
      '',
      '{ }',
      '{ "a" : 1 }',
      '{ "version" : 7 , }',
      '{ "mcp" : { } }',
      '{ "mcp" : { "b" : { } } , "a" : [ ] }',
      '{ "mcp" : { "b" : "//" , } , }',
    );
    const gaps = fc.array(gap, { minLength: 20, maxLength: 20 });
    fc.assert(
      fc.property(fc.constantFrom('', '\ufeff'), shape, gaps, (bom, tokens, between) => {
        const words = ['', ...tokens.split(' ')];
        expectRoundTrip(json, bom + words.map((word, index) => word + between[index]).join(''));
      }),
      { numRuns: 1000 },
    );
  });

  test("the entry follows the file's indentation, and a comment stays on its line", () => {
    expect(json.add(file('{\n\t"a": 1 // one\n}\n'), { b: 2 }).text).toBe(
      '{\n\t"a": 1, // one\n\t"mcp": {\n\t\t"foundry": {\n\t\t\t"b": 2\n\t\t}\n\t}\n}\n',
    );
  });

  test.each([
    ['{"mcp":{"foundry":{},"b":1}}', '{"mcp":{"b":1}}'],
    ['{"mcp":{"a":1,"foundry":{},"b":1}}', '{"mcp":{"a":1,"b":1}}'],
    ['{"mcp":{ // mine\n"foundry":{}}}', '{"mcp":{ // mine\n}}'],
  ])('what the owner has added since stays in %j', (text, expected) => {
    expect(json.remove(file(text), { section: true, hollow: '' })).toBe(expected);
  });

  test.each([
    ['[]', 'not a JSON object'],
    ['{"mcp":null}', '"mcp" is not an object'],
    ['{"mcp":{},"mcp":{}}', 'appears twice'],
  ])('%s is refused', (text, message) => {
    expect(() => json.find(file(text))).toThrow(message);
  });
});

describe('TOML settings', () => {
  test.each([
    '',
    '\ufeff',
    '\n',
    'a = 1',
    '# mine\r\na = 9007199254740993\r\n\r\n',
    '[mcp_servers]\nb.command = "b"\n',
    'a = """\n[mcp_servers.foundry]\nb = 1\n"""\n[[c]]\nd = 2026-01-01\n# last',
  ])('removal undoes an addition to %j', (original) => expectRoundTrip(tomlSettings, original));

  test('what the owner has added below the entry stays', () => {
    const { text, scaffold } = tomlSettings.add(file('a = 1'), ENTRY);
    expect(tomlSettings.remove(file(`${text}# mine\n[b]\n`), scaffold)).toBe('a = 1\n# mine\n[b]\n');
  });

  test('an inline table of servers cannot be extended', () => {
    expect(() => tomlSettings.add(file('mcp_servers = {}\n'), ENTRY)).toThrow('a table of its own');
  });
});

test('a comment inside the entry is noticed', () => {
  expect(json.find(file('{"mcp":{"foundry":{/* mine */}}}'))?.annotated).toBe(true);
  expect(tomlSettings.find(file('[mcp_servers.foundry]\na = 1 # mine\n'))?.annotated).toBe(true);
});
