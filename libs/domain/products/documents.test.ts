import { expect, test } from '@jest/globals';
import { parseCriteria, parseTasks } from './documents';

test('criteria are read from their own section, with continuation lines and without examples', () => {
  const plan = [
    '## Scope\n- [NOT-01] elsewhere',
    '##  acceptance Criteria:',
    '```\n- [EX-01] an example\n```',
    '* [AC-01]: It counts\n  words.\n### Edge cases\n- [AC-02] None is 0.',
    '## Later\n- [NOT-02] elsewhere',
  ].join('\n');
  expect(parseCriteria(plan)).toEqual([
    { id: 'AC-01', text: 'It counts words.' },
    { id: 'AC-02', text: 'None is 0.' },
  ]);
});

test.each([
  ['- [A] one\n- two', 'has no id'],
  ['- [ ] a box to tick', 'is not like'],
  ['- [A] one\n- [A] two', 'comes twice'],
  ['- [A]', 'has no text'],
  [Array.from({ length: 13 }, (_none, index) => `- [T${index}] task`).join('\n'), 'keep it to 12'],
])('a list that would lose or confuse a task is refused: %#', (list, cause) => {
  expect(() => parseTasks(`## Tasks\n${list}`)).toThrow(cause);
});
