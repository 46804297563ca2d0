import type { Gate } from '../gates/gate';
import { textAt, tryParseJson } from '../json';
import { shellWord, truncate } from '../text';
import { type FlowConfig, lawsFor } from './config/config';
import { type Actor, addFeedback, awaitsSource, type FeedbackItem, moveFeedback } from './feedback';
import { matcherOf } from './patterns';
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

export const VALIDATOR_TIMEOUT_SECS = 600;

/** A validator may complain and still exit with 0, but a check is judged by its exit code alone. */
const FAIL_ON_OUTPUT =
  'out=$(sh -c "$0"); code=$?; ! printf "%s\\n" "$out" | grep "[^[:space:]]" && [ $code = 0 ]';

/** The validators of these types as checks of a tree with these `paths`, but for those whose tags a person has `overruled`. */
export function validatorGates(
  config: FlowConfig,
  typeIds: readonly string[],
  paths: readonly string[],
  overruled: readonly string[],
): Gate[] {
  return typeIds.flatMap((typeId) => {
    const { filePatterns } = config.artefactTypes.get(typeId) ?? {};
    if (!filePatterns) return [];
    const isOfType = matcherOf(filePatterns);
    const files = paths.filter((path) => isOfType(path));
    return lawsFor(config, typeId).flatMap((law) =>
      law.validators.flatMap(({ id, command }) => {
        const [tag, line] = [
          tagOf({ lawId: law.id, validatorId: id }),
          validatorCommand(command, files, filePatterns),
        ];
        if (line === undefined || overruled.includes(tag)) return [];
        const gate = { cwd: '.', timeout: VALIDATOR_TIMEOUT_SECS, required: true };
        return { ...gate, name: `${tag} (${typeId})`, command: ['sh', '-c', FAIL_ON_OUTPUT, line] };
      }),
    );
  });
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

const tagOf = ({ lawId, validatorId }: Pick<Complaint, 'lawId' | 'validatorId'>) =>
  `law:${lawId}:${validatorId}`;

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
