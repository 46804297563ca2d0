// What a task may ask for. The dashboard checks these too, so this file needs nothing of Node's.

import { invalid } from '../errors';

export const HIGHEST_PRIORITY = 100;
export const MOST_ATTACHMENTS = 20;
const MOST_ATTACHMENT_BYTES = 25 * 1024 * 1024;

export function checkAttachmentSize(what: string, bytes: number): void {
  if (bytes > MOST_ATTACHMENT_BYTES) throw invalid(`${what} is over 25 MiB; attach a smaller file`);
}
