import type { Schema } from '../documents/schema';
import { listOf, NONBLANK, record } from '../documents/schema';
import { invalid } from '../errors';
import { checkName } from '../limits';
import { STATE_DIR } from './work';

const MOST_ATTACHMENT_BYTES = 25 * 1024 * 1024;
export const ATTACHMENTS_DIR = `${STATE_DIR}/attachments`;

/** A file that the agent and its reviewer may read. The home has its content. */
export interface Attachment {
  name: string;
  sha256: string;
}

export const ATTACHMENTS_SCHEMA: Schema = {
  ...listOf(record({ name: NONBLANK, sha256: NONBLANK })),
  maxItems: 20,
};

export function checkAttachmentSize(what: string, bytes: number): void {
  if (bytes > MOST_ATTACHMENT_BYTES) throw invalid(`${what} is over 25 MiB; attach a smaller file`);
}

export function checkAttachments(files: readonly Attachment[]): void {
  for (const [index, { name, sha256: digest }] of files.entries()) {
    checkName("an attachment's name", name);
    if (/\/|^\.(\.|git)?$/i.test(name) || Buffer.byteLength(name) > 255)
      throw invalid(`"${name}" cannot be an attachment's name; give a plain file name`);
    if (!/^[0-9a-f]{64}$/.test(digest))
      throw invalid(`the sha256 of ${name} is none; give the one that AddAttachment returned`);
    if (files.findIndex((other) => other.name.toLowerCase() === name.toLowerCase()) < index)
      throw invalid(`two attachments are named ${name}; rename one`);
  }
}
