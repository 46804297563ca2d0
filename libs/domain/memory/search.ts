import { isObject } from '../json';
import { oneLine } from '../text';
import type { MemoryRecord } from './records';
import type { Match } from './view';

export const MOST_HITS = 50;
export const SNIPPET_TOKENS = 12;
const TITLE_LENGTH = 80;

/** These scripts put no space between words, so each character is a token and a word is a phrase of them. */
const UNSPACED =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/gu;
/** An invisible separator, which splits tokens and is taken out of snippets again. */
const SEPARATOR = '\u2063';
const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;

/** Text as the index holds it, and as a query must spell it. */
export const tokenisable = (text: string) =>
  text
    .normalize()
    .replace(/[\0\p{Cs}]/gu, ' ')
    .replace(/[\uff01-\uff9f]+/g, (wide) => wide.normalize('NFKC'))
    // SQLite's tables are older than many emoji, and take what they do not know for letters.
    .replace(/\p{Extended_Pictographic}/gu, `${SEPARATOR}$&${SEPARATOR}`)
    .replace(UNSPACED, `${SEPARATOR}$&${SEPARATOR}`);

/** A path is remembered under many spellings, and only its last name is common to them. */
function shrinkPath(word: string): string {
  const bare = word.replace(/^["'`(]+/, '').replace(/(?::\d+){0,2}["'`),.;?]{0,3}$/, '');
  const name = bare.split(/[/\\]/).findLast((part) => part !== '') ?? '';
  return name.replace(/(?<=.)\.[a-z][a-z0-9]{0,5}$/i, '');
}

/** The words that a hit must hold. Whatever an FTS query would take for syntax is dropped, or is a word. */
export function queryWords(query: string): string[] {
  const words = query
    .normalize()
    .split(/\s+/)
    .flatMap((word) => shrinkPath(word).match(WORD) ?? []);
  return [...new Set(words)];
}

function textsIn(value: unknown): string[] {
  if (Array.isArray(value) || isObject(value)) return Object.values(value).flatMap(textsIn);
  return typeof value === 'string' ? [value] : [];
}

/** What a record says, its title first. A record that says nothing is not searched. */
export function textsOf(record: MemoryRecord): string[] {
  switch (record.kind) {
    case 'agent_event':
      return textsIn([record.summary, record.details]);
    case 'decision': {
      const { reason, corrected_rule, recurrence_guard, applies_to } = record.outcome ?? {};
      return textsIn([
        record.statement,
        record.rationale,
        reason,
        corrected_rule,
        recurrence_guard,
        applies_to,
      ]);
    }
    case 'open_loop':
      return [record.description];
    case 'finding':
      return textsIn([record.statement, record.category, record.impact, record.resolution_condition]);
    case 'note':
      return [record.text];
    case 'work_item':
      return [record.objective, record.commit];
    default:
      return [];
  }
}

export function hitOf(project_key: string, { record, snippet }: Match) {
  return {
    kind: record.kind === 'agent_event' ? 'event' : record.kind,
    ref_id: record.id,
    project_key,
    title: oneLine(textsOf(record)[0] ?? '', TITLE_LENGTH),
    snippet: oneLine(snippet.replaceAll(SEPARATOR, '')),
    // A hit may be a trap or a mere proposal, and must not read as current truth.
    status: 'status' in record ? record.status : null,
  };
}
