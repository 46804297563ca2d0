import { join } from 'node:path';
import { decodeText } from '#domain/documents/decode';
import { precondition } from '#domain/errors';
import type { FeedbackItem } from '#domain/flows/feedback';
import {
  FEEDBACK_FILE,
  formatWork,
  formatYaml,
  HISTORY_FILE,
  type HistoryEntry,
  parseFeedback,
  parseHistory,
  parseWork,
  WORK_FILE,
  type Work,
} from '#domain/flows/workfile';
import { readIfPresent } from '../files/atomic';
import { changeFiles } from '../files/file-set';
import { flowFolder } from './flow-state';

function textIn(root: string, file: string): string | undefined {
  const bytes = readIfPresent(join(root, file));
  return bytes && decodeText(file, bytes);
}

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
  changeFiles(root, join(flowFolder(root), 'work-staging'), {
    ...(feedback && { [FEEDBACK_FILE]: formatYaml({ items: feedback }) }),
    ...(work && { [WORK_FILE]: formatWork(work) }),
    ...(history && { [HISTORY_FILE]: formatYaml(history) }),
  });
}
