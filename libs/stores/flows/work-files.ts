import { join } from 'node:path';
import { decodeText } from '#domain/documents/decode';
import { precondition } from '#domain/errors';
import type { FeedbackItem } from '#domain/flows/feedback';
import {
  FEEDBACK_FILE,
  formatFeedback,
  formatHistory,
  formatWork,
  HISTORY_FILE,
  type HistoryEntry,
  parseFeedback,
  parseHistory,
  parseWork,
  WORK_FILE,
  WORK_FILES,
  type Work,
} from '#domain/flows/workfile';
import { readIfPresent } from '../files/atomic';
import { changeFiles } from '../files/file-set';
import { PRIVATE_STATE } from '../scoped/private-state';
import { flowFolder, readFlowState } from './flow-state';

// A stage could edit away its judges or their feedback. So while one runs Foundry goes by copies of its own, and
// writes them over the work files at each change.
const copyOf = (file: string) => `${PRIVATE_STATE}/flow/during-stage/${file}`;

/** The ignored files in which a stage that is under way is recorded. */
export const STATE_FILES = [`${PRIVATE_STATE}/flow/state.json`, ...WORK_FILES.map(copyOf)];

function isInStage(root: string): boolean {
  const { active, last } = readFlowState(root);
  return (active ?? last) !== undefined;
}

function textIn(root: string, file: string): string | undefined {
  const bytes = readIfPresent(join(root, isInStage(root) ? copyOf(file) : file));
  return bytes && decodeText(file, bytes);
}

const textsIn = (root: string) =>
  Object.fromEntries(WORK_FILES.map((file) => [file, textIn(root, file) ?? '']));
const copiesOf = (texts: Record<string, string>) =>
  Object.fromEntries(Object.entries(texts).map(([file, text]) => [copyOf(file), text]));
const write = (root: string, texts: Record<string, string>) =>
  changeFiles(root, join(flowFolder(root), 'work-staging'), texts);

/** Under the flow's lock, before a stage becomes active. */
export const copyWorkFiles = (root: string) => write(root, copiesOf(textsIn(root)));

export function readWork(root: string): Work | undefined {
  const text = textIn(root, WORK_FILE);
  return text === undefined ? undefined : parseWork(text);
}

export function requireWork(root: string): Work {
  const work = readWork(root);
  if (!work) throw precondition(`there is no ${WORK_FILE}; call foundry_workfile_create`);
  return work;
}

export const readHistory = (root: string) => parseHistory(textIn(root, HISTORY_FILE));
export const readFeedback = (root: string) => parseFeedback(textIn(root, FEEDBACK_FILE));

/** Under the flow's lock. The files that are given change together. */
export function saveWorkFiles(
  root: string,
  { work, history, feedback }: { work?: Work; history?: HistoryEntry[]; feedback?: FeedbackItem[] },
): void {
  const inStage = isInStage(root);
  const texts = {
    ...(inStage && textsIn(root)),
    ...(feedback && { [FEEDBACK_FILE]: formatFeedback(feedback) }),
    ...(work && { [WORK_FILE]: formatWork(work) }),
    ...(history && { [HISTORY_FILE]: formatHistory(history) }),
  };
  write(root, { ...(inStage && copiesOf(texts)), ...texts });
}
