import MarkdownIt from 'markdown-it';

/** Only blocks are of interest, so the text inside them is left unparsed. */
const markdown = new MarkdownIt('commonmark', { html: false }).disable('inline');

const fencesIn = (text: string) => markdown.parse(text, {}).filter(({ type }) => type === 'fence');

/** The text of each fenced block, or of those in these languages. */
export function fencedTexts(answer: string, languages?: readonly string[]): string[] {
  // Models also indent a fence, or close it on the line of their JSON.
  const tidied = answer.replace(/^[ \t]+/gm, '').replace(/(?<=[}\]])(?=```[ \t\r]*$)/gm, '\n');
  return fencesIn(tidied)
    .filter(({ info }) => languages?.includes(info.trim()) ?? true)
    .map(({ content }) => content.trim());
}

export interface ProseLine {
  text: string;
  number: number;
  /** It is part of a fenced example, where nothing is a heading or a setting. */
  quoted: boolean;
}

export function proseLines(text: string, firstLine = 1): ProseLine[] {
  const lines = text
    .split('\n')
    .map((line, index) => ({ text: line, number: firstLine + index, quoted: false }));
  // Markdown would count a lone carriage return as a line of its own.
  for (const { map } of fencesIn(text.replaceAll('\r', ' ')))
    for (const line of lines.slice(...(map ?? [0, 0]))) line.quoted = true;
  return lines;
}
