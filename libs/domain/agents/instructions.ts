import { truncate } from '../text';

export const INSTRUCTION_FILES = ['CLAUDE.md', 'AGENTS.md', '.claude/CLAUDE.md'];
const INSTRUCTION_LIMIT = 64 * 1024;

/**
 * Puts the repository's instructions ahead of a prompt. The flags that keep a repository's hooks from
 * running also keep Claude Code and OpenCode from reading these files themselves.
 */
export function withInstructions(
  prompt: string,
  files: Readonly<Record<string, string>>,
  loadedByCli: readonly string[],
): string {
  const seen = new Set(loadedByCli.map((name) => files[name]));
  const parts = Object.entries(files).flatMap(([name, text]) => {
    if (seen.has(text) || text.trim() === '') return [];
    seen.add(text);
    return [`# The repository's ${name}\n\n${truncate(text.trim(), INSTRUCTION_LIMIT)}\n\n---\n\n`];
  });
  return parts.join('') + prompt;
}
