import { expect, test } from '@jest/globals';
import { MIB, outputLimitMib } from './exit';

test.each([
  [1024, Number.POSITIVE_INFINITY, 1024],
  [1024, 300, 150],
  [1024, 0, 16],
  [1, 0, 1],
])('a stated limit of %d MiB, with %d MiB free, is %d MiB', (stated, freeMib, expected) => {
  expect(outputLimitMib(stated, freeMib * MIB)).toBe(expected);
});
