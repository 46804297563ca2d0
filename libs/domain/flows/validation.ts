import { textAt, tryParseJson } from '../json';
import { shellWord, truncate } from '../text';
import { type Actor, addFeedback, awaitsSource, type FeedbackItem, moveFeedback } from './feedback';
import type { Stage } from './stages';

export interface Complaint {
  lawId: string;
  validatorId: string;
  file: string;
  text: string;
  location?: unknown;
  severity?: unknown;
}

export interface ValidatorError {
  lawId: string;
  validatorId: string;
  type: 'parse' | 'pattern-mismatch' | 'exit';
  message: string;
}

/** Nothing, for a validator that wants files when there are none. */
export function validatorCommand(
  command: string,
  files: readonly string[],
  patterns: readonly string[],
): string | undefined {
  if (command.includes('{files}') && files.length === 0) return undefined;
  // A name that begins with a dash would be taken for an option.
  const words = {
    files: files.map((file) => (file.startsWith('-') ? `./${file}` : file)),
    pattern: patterns,
  };
  return command.replace(/(["']?)\{(files|pattern)\}\1/g, (_all, _quote, name: 'files' | 'pattern') =>
    words[name].map(shellWord).join(' '),
  );
}

export function readComplaint(
  line: string,
  isOfType: (file: string) => boolean,
): Omit<Complaint, 'lawId' | 'validatorId'> | Pick<ValidatorError, 'type' | 'message'> {
  const value = tryParseJson(line.trim());
  const [file, text] = [textAt(value, 'file')?.replace(/^\.\//, ''), textAt(value, 'text')];
  if (!file || !text?.trim())
    return {
      type: 'parse',
      message: `it printed a line that is not {"file", "text"}: ${truncate(line, 200)}`,
    };
  if (!isOfType(file))
    return {
      type: 'pattern-mismatch',
      message: `it names ${truncate(file, 200)}, which is not of this artefact type`,
    };
  const { location, severity } = value as Partial<Complaint>;
  return { file, text: truncate(text, 2000), location, severity };
}

const tagOf = ({ lawId, validatorId }: Complaint) => `law:${lawId}:${validatorId}`;

/** The feedback after a quench: what the validators still report stays or is raised, and the rest of its own is resolved. */
export function afterQuench(
  items: readonly FeedbackItem[],
  complaints: readonly Complaint[],
  actor: Actor & { stage: Stage },
  newId: () => string,
): FeedbackItem[] {
  const isReported = ({ file, tag, text }: FeedbackItem) =>
    complaints.some((each) => each.file === file && tagOf(each) === tag && each.text === text);
  const feedback = items.map((item) => {
    if (item.source !== actor.stage || !awaitsSource(item)) return item;
    return isReported(item)
      ? moveFeedback(item, 'rejected', actor, 'the validator still reports it')
      : moveFeedback(item, 'resolved', actor);
  });
  for (const complaint of complaints) {
    const { item, deduped } = addFeedback(
      feedback,
      { id: newId(), file: complaint.file, tag: tagOf(complaint), text: complaint.text },
      actor,
    );
    if (!deduped) feedback.push(item);
  }
  return feedback;
}
