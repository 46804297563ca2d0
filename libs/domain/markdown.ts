import { oneLine } from './text';

/** Text from commits and agents stays text: it can open no tag, link or image. */
export const markdownText = (text: string, maxLength = Number.POSITIVE_INFINITY) =>
  oneLine(text, maxLength).replace(/[\\`*[\]<>]/g, '\\$&');

/** The start of an item is the start of a block, where text could open a heading, a list or a fence. */
export const bullets = (lines: readonly string[]) =>
  lines.map((line) => `- ${markdownText(line).replace(/^[#+~_-]|(?<=^\d+)[.)](?= )/, '\\$&')}`).join('\n');

/** Labelled lines, without those that are unset. */
export const markdownFacts = (facts: Record<string, string | undefined | false>) =>
  Object.entries(facts)
    .flatMap(([label, value]) => (value ? `- ${label}: ${markdownText(value)}` : []))
    .join('\n');

/** A part of a text. One that is unset is left out. */
export type Section = string | false | undefined;

export const paragraphs = (...parts: Section[]) => parts.filter(Boolean).join('\n\n');
export const sections = (...parts: Section[]) => `${paragraphs(...parts)}\n`;

/** The fence is longer than any run of backticks inside, so the text cannot close it. */
export function fenced(text: string): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}
