import { isObject, tryParseJson } from '../json';

/** The last JSON object in an answer that has `key`, if one is asked for, wherever it stands. */
export function lastObjectWith(key: string | undefined, text: string): unknown {
  let found: unknown;
  const opening = /\{\s*"/g;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const end = closingBrace(text, match.index);
    const value = end === undefined ? undefined : tryParseJson(text.slice(match.index, end));
    if (end === undefined || !isObject(value)) continue;
    if (key === undefined || key in value) found = value;
    opening.lastIndex = end;
  }
  return found;
}

function closingBrace(text: string, start: number): number | undefined {
  const token = /"(?:[^"\\\n]|\\.)*"|[{}]/g;
  token.lastIndex = start;
  let depth = 0;
  for (let match = token.exec(text); match && depth < 64; match = token.exec(text)) {
    if (match[0] === '{') depth++;
    else if (match[0] === '}' && --depth === 0) return token.lastIndex;
  }
  return undefined;
}
