import { type Section, sections } from '../markdown';
import { truncate } from '../text';

export const INSTRUCTION_FILES = ['CLAUDE.md', 'AGENTS.md', '.claude/CLAUDE.md'];
const INSTRUCTION_LIMIT = 64 * 1024;

/** Foundry's own prompts are sections. A caller's is text, and stays as it is. */
export type Prompt = readonly Section[] | string;

/**
 * The text that an agent gets. The repository's instructions go first, since the flags that keep its hooks from
 * running also keep Claude Code and OpenCode from reading those files themselves.
 */
export function assemblePrompt(
  prompt: Prompt,
  instructions: Readonly<Record<string, string>> = {},
  loadedByCli: readonly string[] = [],
): string {
  const seen = new Set(loadedByCli.map((name) => instructions[name]));
  const ahead = Object.entries(instructions).flatMap(([name, text]) => {
    if (seen.has(text) || text.trim() === '') return [];
    seen.add(text);
    return [`# The repository's ${name}\n\n${truncate(text.trim(), INSTRUCTION_LIMIT)}\n\n---\n\n`];
  });
  return ahead.join('') + (typeof prompt === 'string' ? prompt : sections(...prompt));
}
