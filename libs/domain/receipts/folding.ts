/** The longest line that commitlint's conventional rules allow. */
export const MESSAGE_WIDTH = 100;

const CONTINUED = '\\\n ';

/** Cuts text into pieces of at most `width`, never inside a character. */
export function piecesOf(text: string, width: number): string[] {
  const pieces = [''];
  for (const character of text) {
    if ((pieces.at(-1) ?? '').length + character.length > width) pieces.push(character);
    else pieces[pieces.length - 1] += character;
  }
  return pieces;
}

/**
 * Breaks compact JSON between its tokens, which any JSON parser reads. A string that is longer than a line
 * is cut only if `cutStrings` is set, since it then takes `unfold` to read it.
 */
export function foldJson(json: string, cutStrings: boolean): string {
  const lines = [''];
  for (const token of json.match(/"(?:[^"\\]|\\.)*"[:,]?|[^"]+/g) ?? []) {
    const last = lines.at(-1) ?? '';
    if (last === '' || last.length + token.length <= MESSAGE_WIDTH) lines[lines.length - 1] += token;
    else lines.push(token);
  }
  const cut = (line: string) =>
    cutStrings && line.length > MESSAGE_WIDTH ? piecesOf(line, MESSAGE_WIDTH - 2).join(CONTINUED) : line;
  return lines.map(cut).join('\n');
}

export const unfold = (text: string) => text.replaceAll(CONTINUED, '');
