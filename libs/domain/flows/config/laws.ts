import { type ProseLine, proseLines } from '../../documents/fences';
import { parseYaml } from '../../documents/frontmatter';
import { listOf, NONBLANK } from '../../documents/schema';
import { invalid } from '../../errors';
import { nearest } from '../../text';
import { checkId, settings } from './fields';
import { type Warn, warnOfUnknownKeys } from './unknown-keys';

export interface Validator {
  id: string;
  command: string;
  failureMeans?: string;
}

export interface Law {
  id: string;
  /** The prose that agents are held to, without the validators. */
  text: string;
  validators: Validator[];
  /** Without one it binds every artefact. */
  artefactType?: string;
  file: string;
  /** Its heading's line, and the last before the next law. */
  lines: [first: number, last: number];
}

const VALIDATORS = settings(
  {
    validators: {
      ...listOf(settings({ id: NONBLANK, command: NONBLANK, 'failure-means': NONBLANK }, 'id', 'command')),
      minItems: 1,
    },
  },
  'validators',
);

const headingOf = ({ text, quoted }: ProseLine) =>
  quoted ? undefined : /^##\s+(.*)$/.exec(text)?.[1]?.trim();

/** The laws of one file, in its order. Text before the first is a preamble, and binds nobody. */
export function parseLaws(file: string, text: string, warn: Warn = () => {}, artefactType?: string): Law[] {
  const lines = proseLines(text);
  const starts = lines.flatMap((line, index) => (headingOf(line) === undefined ? [] : index));
  if (starts.length === 0 && text.trim() !== '')
    throw invalid(`${file}, line 1: there is no law; begin each with a heading like "## short-title"`);
  warnOfPreamble(file, lines.slice(0, starts[0]), warn);
  return starts.map((start, index) => ({
    ...parseLaw(file, lines.slice(start, starts[index + 1]), warn),
    artefactType,
  }));
}

function warnOfPreamble(file: string, preamble: readonly ProseLine[], warn: Warn): void {
  const hasFrontmatter = preamble.find(({ text }) => text.trim() !== '')?.text.trim() === '---';
  let fences = 0;
  for (const { text, number, quoted } of preamble) {
    if (text.trim() === '---') fences++;
    const key = quoted ? undefined : /^([\w-]{1,100}):/.exec(text)?.[1];
    if (key === 'validators' || (key && hasFrontmatter && fences === 1))
      warn(
        `${file}, line ${number}: the key "${key}" has no effect before the first law; the only valid one is "validators", under a law's heading`,
      );
  }
}

function parseLaw(file: string, [heading, ...rest]: readonly ProseLine[], warn: Warn): Law {
  const [id, first] = [(heading && headingOf(heading)) ?? '', heading?.number ?? 1];
  checkId(`${file}, line ${first}`, 'law', id);
  // A slip in this word would otherwise turn the validators into prose, and nothing would run them.
  const opening = rest.findIndex(
    ({ text, quoted }) => !quoted && nearest(/^(\w+):\s*(?:$|[[#])/.exec(text)?.[1] ?? '', ['validators']),
  );
  const closing = rest.findIndex(({ text }, index) => index > opening && /^[^\s#-]/.test(text));
  const block = opening === -1 ? [] : rest.slice(opening, closing === -1 ? undefined : closing);
  const prose = rest
    .filter((line) => !block.includes(line))
    .map(({ text }) => text)
    .join('\n')
    .trim();
  if (prose === '') throw invalid(`${file}, line ${first}: the law ${id} has no text; say what it demands`);
  return {
    id,
    text: prose,
    validators: parseValidators(file, block, warn),
    file,
    lines: [first, rest.at(-1)?.number ?? first],
  };
}

function parseValidators(file: string, block: readonly ProseLine[], warn: Warn): Validator[] {
  if (!block[0]) return [];
  type Fields = { validators: { id: string; command: string; 'failure-means'?: string }[] };
  const { data, at } = parseYaml<Fields>(
    file,
    block.map(({ text }) => text).join('\n'),
    VALIDATORS,
    block[0].number,
  );
  warnOfUnknownKeys({ data, at }, VALIDATORS, warn);
  return data.validators.map(({ id, command, 'failure-means': failureMeans }, index) => {
    const place = at(`validators[${index}].id`);
    checkId(place, 'validator', id);
    if (data.validators.findIndex((other) => other.id === id) < index)
      throw invalid(`${place}: the validator ${id} comes twice in this law; rename one`);
    return { id, command, failureMeans };
  });
}
