// What each of our own parsers must do for any input. The seed is fixed, so a failure repeats.
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { lastObjectWith } from './agents/answer';
import { decodeText } from './documents/decode';
import { formatFrontmatter, parseFrontmatter } from './documents/frontmatter';
import { parseDocument } from './documents/json-document';
import { FoundryError } from './errors';
import { formatCursor, parseCursor } from './events/cursor';
import { parseLaws } from './flows/config/laws';
import { formatWork, parseFeedback, parseHistory, parseWork } from './flows/workfile';
import { simpleCommands } from './gates/shell';
import { canonicalJson } from './json';
import { parseCriteria, parseTasks } from './products/documents';
import { attestationBlock, blockIn, parseAttestation } from './receipts/attestation';
import { MESSAGE_WIDTH } from './receipts/folding';
import { parseVerdict } from './tasks/review-answer';
import { parseBlocker } from './tasks/verdict';
import { shellWord } from './text';
import { parseSince, parseTimestamp, timestamp } from './time';

fc.configureGlobal({ seed: 2030, numRuns: 300 });

const MARKS = [...'\n\n\n  \t"\'`\\{}[]|:,#*-$<>é😀\u2028'.matchAll(/./gsu)].map(([mark]) => mark);
const PHRASES = ['---\n', '```', '## ', '- [A-1] ', '\n# Artefacts\n', 'validators:\n', '"verdict"', 'word'];
const text = fc.string({ unit: fc.constantFrom(...MARKS, ...PHRASES), maxLength: 30 });
const word = fc.stringMatching(/^[a-z]{1,8}$/);
const sentence = fc.array(word, { minLength: 1, maxLength: 6 }).map((words) => words.join(' '));
const object = fc.dictionary(word, fc.oneof(text, fc.integer(), fc.boolean(), fc.array(text)), {
  noNullPrototype: true,
});
const ANY_OBJECT = { type: 'object', additionalProperties: {} } as const;

test.each<[string, (input: string) => unknown]>([
  ['an attestation', (input) => parseAttestation(attestationBlock({}, false).replace('{}', () => input))],
  ['a blocker', parseBlocker],
  ['criteria', (input) => parseCriteria(`## Acceptance criteria\n${input}`)],
  ['a cursor', parseCursor],
  ['feedback', parseFeedback],
  ['frontmatter', (input) => parseFrontmatter('file', `---\n${input}\n---`, ANY_OBJECT)],
  ['a history', parseHistory],
  ['JSON', (input) => parseDocument('file', Buffer.from(input), ANY_OBJECT)],
  ['laws', (input) => parseLaws('file', `## law\n${input}`)],
  ['a script', simpleCommands],
  ['tasks', (input) => parseTasks(`## Tasks\n${input}`)],
  ['a time', (input) => parseSince('since', input, 0)],
  ['a verdict', parseVerdict],
  ['WORK.md', (input) => parseWork(`---\nflow: a\ncycle: b\n---\n${input}`)],
])('any text is read as %s, or refused in our own words', (_what, parse) => {
  const outcome = (input: string) => {
    try {
      parse(input);
      return 'fine';
    } catch (error) {
      return error instanceof FoundryError ? 'fine' : error;
    }
  };
  fc.assert(fc.property(text, (input) => void expect(outcome(input)).toBe('fine')));
});

test('text reads the same in every encoding and with every line ending', () => {
  const encoders = [
    (saved: string) => Buffer.from(saved),
    (saved: string) => Buffer.from(saved, 'utf16le'),
    (saved: string) => Buffer.from(saved, 'utf16le').swap16(),
  ];
  const [ending, mark] = [fc.constantFrom('\n', '\r\n', '\r'), fc.constantFrom('', '\ufeff')];
  fc.assert(
    fc.property(text, fc.constantFrom(...encoders), ending, mark, (body, encode, newline, bom) => {
      expect(decodeText('file', encode(`${bom}{${body.replaceAll('\n', newline)}`))).toBe(`{${body}`);
    }),
  );
});

test('comments and a trailing comma change no JSON value', () => {
  fc.assert(
    fc.property(object, sentence, (value, comment) => {
      const saved = JSON.stringify({ value }, null, 1)
        .replace(/\n}$/, ',\n}')
        .replaceAll('\n', ` /* ${comment} */ // ${comment}\n`);
      expect(parseDocument('file', Buffer.from(saved), ANY_OBJECT)).toEqual({ value });
    }),
  );
});

test('frontmatter and its body come back as they were written', () => {
  fc.assert(
    fc.property(object, text, (data, body) => {
      const read = parseFrontmatter('file', formatFrontmatter(data, body), ANY_OBJECT);
      expect([read.data, read.body.trim()]).toEqual([data, body.trim()]);
    }),
  );
});

test('WORK.md keeps any goal and any file name', () => {
  fc.assert(
    fc.property(text, fc.array(text), (goal, files) => {
      const work = {
        settings: { version: 1, flow: 'guide', cycle: 'write' },
        goal: goal.trim(),
        artefacts: files.map((file) => ({ file, type: 'guide', cycle: 'write', status: 'draft' as const })),
      };
      expect(parseWork(formatWork(work))).toEqual(work);
    }),
  );
});

test('an attestation survives folding and whatever is quoted above it', () => {
  fc.assert(
    fc.property(object, object, fc.boolean(), (claims, quoted, linted) => {
      const block = attestationBlock(claims, linted);
      const read = blockIn(`${attestationBlock(quoted, false)}\n\n${block}`);
      expect(canonicalJson(read?.claims)).toBe(canonicalJson(claims));
      if (linted) expect(block.split('\n').filter(({ length }) => length > MESSAGE_WIDTH)).toEqual([]);
    }),
  );
});

test("an answer's last object is found, whatever its strings hold", () => {
  fc.assert(
    fc.property(object, object, sentence, fc.nat(2), (earlier, last, prose, indent) => {
      const [first, second] = [earlier, last].map((value) => JSON.stringify({ KEY: value }, null, indent));
      expect(lastObjectWith('KEY', `${prose} ${first}\n${prose} {a} ${second} ${prose}`)).toEqual({
        KEY: last,
      });
    }),
  );
});

test('a quoted approval never outweighs the defect that follows it', () => {
  const shown = (json: string, fenced: boolean) => (fenced ? `\`\`\`json\n${json}\n\`\`\`` : json);
  fc.assert(
    fc.property(text, fc.boolean(), fc.boolean(), (diagnosis, fencedFirst, fencedLast) => {
      const approval = shown('{"verdict":"complete"}', fencedFirst);
      const defect = shown(JSON.stringify({ verdict: 'defect', diagnosis }), fencedLast);
      expect(parseVerdict(`${approval}\n${defect}`)?.verdict).not.toBe('complete');
    }),
  );
});

test('laws and criteria are all read, and none from a fenced example', () => {
  const entries = fc.uniqueArray(
    fc.tuple(
      word.map((id) => id.toUpperCase()),
      sentence,
    ),
    { selector: ([id]) => id, minLength: 1 },
  );
  const fence = fc.constantFrom('```', '~~~', '````');
  fc.assert(
    fc.property(entries, fence, fc.constantFrom('-', '*', '+'), (all, mark, bullet) => {
      const example = `${mark}\n## Example\n- [EXAMPLE] no\n${mark}`;
      const laws = parseLaws('file', all.map(([id, says]) => `## ${id}\n${says}\n${example}`).join('\n\n'));
      expect(laws.map(({ id, text }) => [id, text])).toEqual(
        all.map(([id, says]) => [id, `${says}\n${example}`]),
      );
      const list = all.map(([id, says]) => `${bullet} [${id}] ${says.replace(' ', '\n  ')}\n${example}`);
      expect(parseCriteria(`## Acceptance criteria\n${list.join('\n')}`)).toEqual(
        all.map(([id, text]) => ({ id, text })),
      );
    }),
  );
});

test('a word that we quote for a shell is one word, and itself', () => {
  fc.assert(
    fc.property(fc.array(text.map((each) => each.replaceAll('\n', ' '))), (words) => {
      expect(simpleCommands(['run', ...words].map(shellWord).join(' '))).toEqual([['run', ...words]]);
    }),
  );
});

test('cursors and times come back as they were written', () => {
  const moment = fc.integer({ min: 0, max: 4_000_000_000_000 });
  fc.assert(
    fc.property(fc.array(fc.tuple(moment, fc.nat()), { minLength: 1 }), (ends) => {
      const offsets = Object.fromEntries(ends.map(([at, offset]) => [timestamp(at).slice(0, 7), offset]));
      expect(parseCursor(formatCursor(offsets))).toEqual(offsets);
      for (const [at] of ends) expect(parseTimestamp(timestamp(at))).toBe(at);
    }),
  );
});
