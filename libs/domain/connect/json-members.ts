import { createScanner, type Node } from 'jsonc-parser';
import { lineEndingOf, splice } from './settings-format';

// jsonc-parser's own edits reformat the neighbouring lines and drop their comments. These two undo each other.

const endOf = (node: Node) => node.offset + node.length;

function tokensIn(text: string, start: number, end: number): { text: string; offset: number }[] {
  const scanner = createScanner(text);
  const tokens = [];
  for (scanner.setPosition(start); scanner.getPosition() < end; ) {
    const offset = scanner.getPosition();
    scanner.scan();
    tokens.push({ text: text.slice(offset, scanner.getPosition()), offset });
  }
  return tokens.filter((token) => token.text.trim() !== '');
}

export const hasComment = (text: string, node: Node) =>
  tokensIn(text, node.offset, endOf(node)).some((token) => token.text.startsWith('/'));

const commaIn = (text: string, start: number, end: number) =>
  tokensIn(text, start, end).find((token) => token.text === ',')?.offset;

const indentAt = (text: string, offset: number) =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';

const indentUnit = (text: string) => /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
const spansLines = (text: string, node: Node) => text.slice(node.offset, endOf(node)).includes('\n');

const render = (text: string, value: unknown, indent: string) =>
  JSON.stringify(value, null, indentUnit(text)).replaceAll('\n', lineEndingOf(text) + indent);

/** The white space inside an object that holds nothing else. */
export function hollowOf(text: string, object: Node): string | undefined {
  const inside = text.slice(object.offset + 1, endOf(object) - 1);
  return inside.trim() === '' ? inside : undefined;
}

/** Adds a last member, in the object's own manner: its indentation, its trailing comma, or all on one line. */
export function addMember(text: string, object: Node, key: string, value: unknown): string {
  const close = endOf(object) - 1;
  const last = object.children?.at(-1);
  const outer = indentAt(text, object.offset);
  const lastIndent = last ? indentAt(text, last.offset) : '';
  const indent = lastIndent.length > outer.length ? lastIndent : outer + indentUnit(text);
  const eol = lineEndingOf(text);
  const onLines = `${eol}${indent}"${key}": ${render(text, value, indent)}`;
  if (hollowOf(text, object) !== undefined)
    return splice(text, object.offset + 1, close, onLines + eol + outer);

  const member = spansLines(text, object) ? onLines : `"${key}":${JSON.stringify(value)}`;
  // After any comments, so that they stay beside what they describe.
  const final = tokensIn(text, last ? endOf(last) : object.offset, close).at(-1);
  const at = final ? final.offset + final.text.length : endOf(last ?? object);
  if (!last) return splice(text, at, at, member);
  if (commaIn(text, endOf(last), close) !== undefined) return splice(text, at, at, `${member},`);
  return splice(splice(text, at, at, member), endOf(last), endOf(last), ',');
}

export function replaceValue(text: string, node: Node, value: unknown): string {
  const written = spansLines(text, node)
    ? render(text, value, indentAt(text, node.offset))
    : JSON.stringify(value);
  return splice(text, node.offset, endOf(node), written);
}

/** `hollow` is what the object held before its first member, and holds again if it is left empty. */
export function removeMember(text: string, object: Node, member: Node, hollow?: string): string {
  const members = object.children ?? [];
  const index = members.indexOf(member);
  const previous = members[index - 1];
  const close = endOf(object) - 1;
  const commaAfter = commaIn(text, endOf(member), members[index + 1]?.offset ?? close);
  let edited = commaAfter === undefined ? text : splice(text, commaAfter, commaAfter + 1);

  const before = tokensIn(text, previous?.offset ?? object.offset, member.offset).at(-1);
  // Without its line break, a line comment would swallow what follows the member.
  const keepsBreak = before?.text.startsWith('//') && !/^[ \t]*\r?\n/.test(edited.slice(endOf(member)));
  const start = before && !keepsBreak ? before.offset + before.text.length : member.offset;
  edited = splice(edited, start, endOf(member));

  if (!previous) {
    const newClose = close - (text.length - edited.length);
    const isEmpty = edited.slice(object.offset + 1, newClose).trim() === '';
    return isEmpty && hollow !== undefined ? splice(edited, object.offset + 1, newClose, hollow) : edited;
  }
  const commaBefore = commaAfter === undefined ? commaIn(text, endOf(previous), member.offset) : undefined;
  return commaBefore === undefined ? edited : splice(edited, commaBefore, commaBefore + 1);
}
