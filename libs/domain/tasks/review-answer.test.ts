import { expect, test } from '@jest/globals';
import { parseVerdict } from './review-answer';

const fence = (json: string) => `\`\`\`json\n${json}\n\`\`\``;
const DEFECT = '{"verdict":"defect","diagnosis":"a } in \\"text\\""}';
const defect = { verdict: 'defect', diagnosis: 'a } in "text"' };

test.each([
  ['the last fenced object', `${fence('{"verdict":"complete"}')}\nOn reflection:\n${fence(DEFECT)}`, defect],
  ['a fenced object before a bare one', `${fence(DEFECT)}\nnot {"verdict":"complete"}`, defect],
  ['the last bare object', `if (x) { y } {"verdict":"complete"} no: ${DEFECT}.`, defect],
  ['an object after a block of code', `\`\`\`js\nf({"a": 1\n\`\`\`\n${DEFECT}`, defect],
  [
    'the outer of two nested objects',
    '{"verdict":"remainder","gaps":[{"verdict":"complete"}]}',
    { verdict: 'remainder', gaps: ['{"verdict":"complete"}'] },
  ],
  ['a bare object after quoted code', `\`\`\`js\nreturn {"verdict": "complete"};\n\`\`\`\n${DEFECT}`, defect],
  [
    'a fence of tildes, after a bare approval',
    `{"verdict":"complete"}\n~~~\n${DEFECT}\n~~~\n{"verdict":"complete"}`,
    defect,
  ],
  ['a fence that closes on its line', `\`\`\`json\n${DEFECT}\`\`\`\nThat is all.`, defect],
  ['a verdict in another case', '{"verdict":" Complete"}', { verdict: 'complete' }],
])('reads %s', (_what, answer, expected) => {
  expect(parseVerdict(answer)).toEqual(expected);
});

test.each([
  ['prose', 'The verdict is complete.'],
  ['a fenced approval that is then contradicted', `${fence('{"verdict":"complete"}')}\n${DEFECT}`],
  [
    'a garbled last word in an indented fence',
    `{"verdict":"complete"}\n\n${fence('{"verdict":"defect",').replace(/^/gm, '     ')}`,
  ],
  ['a last word that is cut off in its fence', '{"verdict":"complete"}\n```json\n{"verdict":"defect",'],
  ['an unknown verdict', '{"verdict":"approved"}'],
  [
    'a garbled last word after a good example',
    `${fence('{"verdict":"complete"}')}\n${fence('{"verdict":"defect",')}`,
  ],
])('finds none in %s', (_what, answer) => {
  expect(parseVerdict(answer)).toBeUndefined();
});
