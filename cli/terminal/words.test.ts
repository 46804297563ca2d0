import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { wordsOf } from './words';

test('quoted words come back as they were typed, and nothing in them is expanded', () => {
  const word = fc.string({ unit: fc.constantFrom(..."ab '$*\\~`;é") });
  fc.assert(
    fc.property(fc.array(word), fc.constantFrom(' ', '  ', '\t'), (words, gap) => {
      expect(wordsOf(words.map((each) => `"${each}"`).join(gap))).toEqual(words);
    }),
    { seed: 2030 },
  );
});

test('an apostrophe inside a word is text, and an open quote is refused', () => {
  expect(wordsOf(`/new it's --idea="two words"`)).toEqual(['/new', "it's", '--idea=two words']);
  expect(() => wordsOf('/new "half')).toThrow('not closed');
});
