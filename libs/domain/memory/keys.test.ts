import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { isMemoryKey, memoryKeyOf } from './keys';

test.each([
  ['shop', 'shop'],
  ['my_app-2', 'my_app-2'],
  ['My App!', 'my-app'],
  ['.dotfiles', 'dotfiles'],
  ['Café', 'cafe'],
])('the key of %j is %j', (name, key) => expect(memoryKeyOf(name)).toBe(key));

test('names in other scripts keep apart', () => {
  expect(new Set(['日本-api', '中国-api', 'api', '日本', '中国'].map(memoryKeyOf)).size).toBe(5);
});

test('every name has a key, which is its own key', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 300 }), fc.string(), (name, ascii) =>
      [name, ascii].map(memoryKeyOf).every((key) => isMemoryKey(key) && memoryKeyOf(key) === key),
    ),
    { seed: 7 },
  );
});
