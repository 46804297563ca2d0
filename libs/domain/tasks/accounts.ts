import { SUBJECT_LINE } from './commit-subject';

const LONGEST_ACCOUNT = 2000;

/** What a task's agents said of its work. */
export interface Accounts {
  /** For its commit. */
  subject?: string;
  account?: string;
  /** The reviewer's. */
  remarks?: string;
}

/** A program may print a long log before its closing words, so it is the end that is kept. */
function closingWords(text: string): string | undefined {
  const words = text.trim();
  if (words.length <= LONGEST_ACCOUNT) return words || undefined;
  return `… ${words.slice(-LONGEST_ACCOUNT).replace(/^\S*\s+|^[\udc00-\udfff]/, '')}`;
}

/** An agent's answer, without the subject that it proposed, and with paths from the top of its workspace. */
export const accountIn = (answer: string, workspace: string) =>
  closingWords(answer.replace(SUBJECT_LINE, '').replaceAll(`${workspace}/`, ''));

/** A reviewer's answer, up to its verdict. */
export function remarksIn(answer: string): string | undefined {
  const verdictAt = [...answer.matchAll(/(?:```\w*\s*)?\{\s*"verdict"/g)].at(-1)?.index;
  return closingWords(answer.slice(0, verdictAt));
}
