import { oneLine } from './text';

/** Text from commits and agents stays text: it can open no tag, link or image. */
export const markdownText = (text: string, maxLength = Number.POSITIVE_INFINITY) =>
  oneLine(text, maxLength).replace(/[\\`*[\]<>]/g, '\\$&');

/** Labelled lines, without those that are unset. */
export const markdownFacts = (facts: Record<string, string | undefined | false>) =>
  Object.entries(facts)
    .flatMap(([label, value]) => (value ? `- ${label}: ${markdownText(value)}` : []))
    .join('\n');
