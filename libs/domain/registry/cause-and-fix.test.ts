import { expect, test } from '@jest/globals';
import { causeAndFix } from './cause-and-fix';

test.each([
  ['it is gone', ['it is gone']],
  ['it is gone; put it back (or not); then retry', ['it is gone', 'put it back (or not); then retry']],
  ['a.json is malformed (at "1; 2"); mend it', ['a.json is malformed (at "1; 2")', 'mend it']],
])('%s', (message, parts) => expect(causeAndFix(message)).toEqual(parts));
