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
