import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, stringify } from 'yaml';
import { invalid, messageOf } from '../errors';
import { checkSize } from '../limits';
import { decodeText } from './decode';
import { conform, type Schema } from './schema';

/** Names the file and the line of a field such as `inputs.artefacts[0]`, or of the nearest one that exists. */
export type Place = (field?: string) => string;

export interface Parsed<T> {
  data: T;
  at: Place;
}

export function textOfFile(file: string, bytes: Uint8Array): string {
  checkSize(file, bytes.length);
  return decodeText(file, bytes);
}

/** Reads YAML that begins at `firstLine` of a file. */
export function parseYaml<T>(file: string, text: string, schema: Schema, firstLine = 1): Parsed<T> {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, logLevel: 'error' });
  const atOffset = (offset: number) =>
    `${file}, line ${firstLine + lineCounter.linePos(Math.min(offset, Math.max(0, text.length - 1))).line - 1}`;
  const [error] = document.errors;
  if (error) throw invalid(`${atOffset(error.pos[0])}: not valid YAML (${error.message}); correct that line`);
  const at: Place = (field = '') => atOffset(offsetOf(document, field.split(/[.[\]]+/).filter(Boolean)));
  return { data: conform<T>(at, schema, plainValue(document, at)), at };
}

function plainValue(document: Document, at: Place): unknown {
  try {
    return document.toJS() ?? {};
  } catch (error) {
    // Unquoted, a glob such as *.md reads as an alias.
    throw invalid(
      `${at()}: not valid YAML (${messageOf(error)}); put quotes around a value that begins with *`,
    );
  }
}

function offsetOf(document: Document, path: readonly string[]): number {
  if (path.length === 0) return 0;
  const holder = path.length === 1 ? document.contents : document.getIn(path.slice(0, -1), true);
  const node = isMap(holder)
    ? holder.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}

/** Reads Markdown that begins with YAML between two lines of `---`. */
export function parseFrontmatter<T>(
  file: string,
  text: string,
  schema: Schema,
): Parsed<T> & { body: string; bodyLine: number } {
  const lines = text.split('\n');
  const isFence = (line = '') => line.trimEnd() === '---';
  const opening = lines.findIndex((line) => line.trim() !== '');
  if (!isFence(lines[opening]))
    throw invalid(
      `${file}, line ${Math.max(1, opening + 1)}: there is no frontmatter; begin with a line of ---, the settings, and another`,
    );
  const closing = lines.findIndex((line, index) => index > opening && isFence(line));
  if (closing === -1)
    throw invalid(`${file}, line ${opening + 1}: the frontmatter never ends; close it with a line of ---`);
  const yaml = lines.slice(opening + 1, closing).map((line) => `${line}\n`);
  const parsed = parseYaml<T>(file, yaml.join(''), schema, opening + 2);
  return { ...parsed, body: lines.slice(closing + 1).join('\n'), bodyLine: closing + 2 };
}

/** The library's other ways to write several lines lose a line that is only spaces. */
export const formatFrontmatter = (data: object, body: string) =>
  `---\n${stringify(data, { lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true })}---\n\n${body.trim()}\n`;

/** Sets values in the frontmatter of a file that has been read without fault. Its comments stay. */
export function editFrontmatter(text: string, values: readonly [place: string[], value: unknown][]): string {
  return text.replace(
    /^(\s*---[ \t]*\n)([\s\S]*?)^(?=---[ \t]*$)/m,
    (_all, opening: string, yaml: string) => {
      const document = parseDocument(yaml);
      for (const [place, value] of values) document.setIn(place, document.createNode(value, { flow: true }));
      return opening + document.toString({ lineWidth: 0, flowCollectionPadding: false });
    },
  );
}
