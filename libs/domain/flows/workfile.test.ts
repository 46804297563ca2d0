import { expect, test } from '@jest/globals';
import {
  formatFeedback,
  formatHistory,
  formatWork,
  parseFeedback,
  parseHistory,
  parseWork,
} from './workfile';

const HISTORY = '- {seq: 0, cycle: draft, stage: "forge:draft", iteration: 1}\n';
const FEEDBACK =
  'items:\n  - {id: a, file: f, tag: human, text: No, source: "appraise:draft", history: [{state: open, stage: "appraise:draft"}]}\n';

test.each([
  [
    '---\nflow: notes\ncycle: draft\n---\n# Goal\n\nWrite\n',
    (text: string) => formatWork(parseWork(text)),
    'Write',
  ],
  [HISTORY, (text: string) => formatHistory(parseHistory(text)), 'forge:draft'],
  [FEEDBACK, (text: string) => formatFeedback(parseFeedback(text)), 'appraise:draft'],
])(
  '%j opens with no version, is saved with one, and is refused with a newer one of any shape',
  (text, rewrite, content) => {
    const saved = rewrite(text);
    expect([saved.includes('version: 1'), saved.includes(content), rewrite(saved)]).toEqual([
      true,
      true,
      saved,
    ]);
    const newer = saved.replace('version: 1', 'version: 2').replace(/cycle:|items:/, 'renamed:');
    expect(() => rewrite(newer)).toThrow(/format version 2.*upgrade Foundry/);
  },
);
