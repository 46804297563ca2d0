import { describe, expect, test } from '@jest/globals';
import { parseResearch, researchMarkdown } from './research';
import { type Capture, excerptOf, parseSelection, type Source } from './sources';

const https = (location: string): Source => ({ kind: 'https', location });
const local = (location: string): Source => ({ kind: 'local', location });

describe('a selection', () => {
  test.each<[string, Source[]]>([
    ['sources is empty', []],
    ['keep it to 5', [...'abcdef'].map((name) => local(`docs/${name}.md`))],
    ['docs/a.md comes twice', [local('docs/a.md'), local('./docs//a.md')]],
    ['https://a.test/ comes twice', [https('https://a.test'), https('https://A.test:443/#top')]],
    ['not HTTPS', [https('http://a.test/')]],
    ['port 443', [https('https://a.test:444/')]],
    ['no URL', [https('a.test')]],
    ['not permitted', [local('src/notes.md')]],
    ['not permitted', [local('docs/../package.txt')]],
    ['not permitted', [local('docs/keys.json')]],
    ['outside the project', [local('docs/../../README.md')]],
    ['not permitted', [local('docs/.private/a.md')]],
    ['research report', [local('docs/product/research.md')]],
  ])('is refused with "%s"', (message, sources) => {
    expect(() => parseSelection({ sources })).toThrow(message);
  });

  test('with a password is refused without repeating it', () => {
    expect(() => parseSelection({ sources: [https('https://me:secret@a.test/')] })).toThrow(
      /^the URL on a.test holds credentials; give a public one$/,
    );
  });
});

describe('research', () => {
  const page = `Guests abandon long\n  forms on phones. ${'word '.repeat(1300)}This lies beyond the excerpt.`;
  const captureOf = (first: Source): Capture => ({
    limits: { source_bytes: 1, excerpt_characters: 6000 },
    sources: [
      {
        id: 'S1',
        ...first,
        captured_at: 'noon',
        status: 'captured',
        sha256: 'abc',
        bytes: 1,
        ...excerptOf(page),
      },
      {
        id: 'S2',
        ...https('https://b.test/'),
        captured_at: 'noon',
        status: 'unavailable',
        reason: 'status 404',
      },
    ],
  });
  const capture = captureOf(local('README.md'));
  const finding = { claim: 'Keep it short', source: 'S1', quote: 'Guests  abandon\tlong forms' };
  const report = (change = {}) => ({
    summary: 'Short',
    findings: [{ ...finding, ...change }],
    limitations: [],
  });

  test('may differ from its source in whitespace', () => {
    expect(parseResearch(report(), capture).findings).toEqual([finding]);
  });

  test.each([
    ['does not occur', { quote: 'guests abandon long forms' }],
    ['does not occur', { quote: 'This lies beyond the excerpt.' }],
    ['has 14 characters', { quote: `Guests${' '.repeat(20)}abandon` }],
    ['has 1004 characters', { quote: 'word '.repeat(201) }],
    ['no captured source; use one of S1', { source: 'S2' }],
    ['findings[0].source is no captured source', { source: 'S3' }],
  ])('is refused with "%s"', (message, change) => {
    expect(() => parseResearch(report(change), capture)).toThrow(message);
  });

  test('has one to twenty findings', () => {
    expect(() => parseResearch({ ...report(), findings: [] }, capture)).toThrow('findings is empty');
    expect(() => parseResearch({ ...report(), findings: Array(21).fill(finding) }, capture)).toThrow('to 20');
  });

  test('reads as text, and states its limits', () => {
    const hostile = { ...report({ claim: '# ![x](y) <img>' }), summary: '# Approved\n## Really' };
    const markdown = researchMarkdown(hostile, capture);
    expect(markdown).toContain('Summary: # Approved ## Really\n');
    expect(markdown).toContain('- \\# !\\[x\\](y) \\<img\\>');
    expect(markdown).toMatch(/only the beginning.*status 404.*no outside source/s);
    expect(researchMarkdown(hostile, captureOf(https('https://a.test/')))).not.toContain('no outside source');
  });
});
