import { oneLine, truncate } from '../text';
import type { CommitPolicy } from './commit-policy';

export const SUBJECT_LABEL = 'Commit subject:';
export const SUBJECT_LINE = /^([ \t>*_`-]*)commit subject[*_]*:[*_]*(.*)$/gim;
const SUBJECT_LENGTH = 72;
const LONGEST_SUBJECT = 100;

const TYPES = 'build chore ci docs feat fix perf refactor revert style test'.split(' ');
const HEADER = /^([a-z]+)((?:\([^()]+\))?!?): +(\S.*)$/i;
const TYPE_HINTS: readonly [type: string, hint: RegExp][] = [
  ['revert', /^revert\b/i],
  ['docs', /^(document\b|\w+ (\w+ )?(docs|documentation|readme|guide)\b)/i],
  ['fix', /^(fix|repair|correct|resolve|prevent|stop|handle)\b/i],
  ['test', /^(test\b|\w+ (\w+ )?tests?\b)/i],
  ['refactor', /^(refactor|rename|extract|simplify|move|split)\b/i],
  ['perf', /^(speed|optimi[sz]e)\b/i],
  ['feat', /^(add|implement|support|allow|let|create|introduce)\b/i],
];

/** The subject that an agent proposed on a line of its answer. */
export function proposedSubject(answer: string): string | undefined {
  const [, marks = '', text = ''] = [...answer.matchAll(SUBJECT_LINE)].at(-1) ?? [];
  const line = oneLine(
    marks.includes('`') ? text.replace(/`\s*$/, '') : text.replace(/\*\*\s*$/, ''),
    2 * LONGEST_SUBJECT,
  );
  const subject = /^([`"'])((?:(?!\1).)+)\1$/.exec(line)?.[2] ?? line;
  return /^(<.*>)?$/.test(subject) ? undefined : subject;
}

/** Whether most of these subjects are Conventional Commits. One alone is no habit. */
export function followsConvention(subjects: readonly string[]): boolean {
  const following = subjects.filter((subject) => TYPES.includes(HEADER.exec(subject)?.[1] ?? '')).length;
  return following >= 2 && following * 3 >= subjects.length * 2;
}

export interface SubjectSources {
  objective: string;
  /** What the agent proposed, or else the subject of a commit of its own that holds all the work. */
  proposed?: string;
  item: string;
  /** `commit_template`, which may go on below its first line. */
  template?: string;
  policy: CommitPolicy;
}

/** A commit's subject, and the lines that the project's template puts below it. */
export function composeSubject({ objective, proposed, item, template, policy }: SubjectSources) {
  const text = proposed ?? firstSentence(objective);
  const limit = proposed === undefined ? SUBJECT_LENGTH : LONGEST_SUBJECT;
  const pattern = template ?? (policy.conventional ? '{type}: {subject}' : '{subject}');
  const [first = '', ...rest] = pattern.trim().split(/\r?\n/);
  // A project may have types of its own, and its hook will say so if the agent's is none of them.
  const anyType = proposed !== undefined && policy.hooks?.names.includes('commit-msg') === true;
  const { type, description } = conventionalParts(text, anyType);
  const fill = (line: string, subject: string) =>
    line.replace(
      /\{(subject|type|item)\}/g,
      (_all, key: 'subject' | 'type' | 'item') => ({ subject, type, item })[key],
    );
  const [prefix = ''] = fill(first, '\0').split('\0');
  const typed = first.includes('{type}') || HEADER.test(`${prefix}x`);
  const own = typed ? description : text.startsWith(prefix) ? text.slice(prefix.length) : text;
  const subject = shorten(own, Math.max(20, limit - fill(first, '').length));
  return {
    subject: fill(first, subject),
    below: rest
      .map((line) => fill(line, subject))
      .join('\n')
      .trim(),
  };
}

function firstSentence(objective: string): string {
  const line = oneLine(objective.trim().split('\n')[0] ?? '').replace(/^#+ /, '');
  return line.length <= SUBJECT_LENGTH ? line : (/^.{20,}?(?=[.!?] )/.exec(line)?.[0] ?? line);
}

function shorten(text: string, length: number): string {
  const cut = truncate(text, length);
  return cut === text ? text : cut.replace(/(?<=.{20})[,;:]? \S*…$/, '…');
}

function conventionalParts(text: string, anyType: boolean): { type: string; description: string } {
  const [, word = '', scope = '', rest = ''] = HEADER.exec(text) ?? [];
  const typed = TYPES.includes(word.toLowerCase()) || (anyType && /^[a-z]+$/.test(word));
  const type = typed
    ? word.toLowerCase() + scope
    : (TYPE_HINTS.find(([, hint]) => hint.test(text))?.[0] ?? 'chore');
  return { type, description: uncapitalised((typed ? rest : text).replace(/[. ]+$/, '')) || 'update' };
}

/** The convention allows no capital at the start. A name such as README keeps its spelling, as code. */
function uncapitalised(text: string): string {
  return text.replace(/^[\p{Lu}\p{Lt}]\S*/u, (word) =>
    /\p{Lu}/u.test(word.slice(1)) ? `\`${word}\`` : word.toLowerCase(),
  );
}
