import type { Schema } from '../documents/schema';
import { listOf, NONBLANK, record } from '../documents/schema';
import { invalid } from '../errors';
import { checkName } from '../limits';
import { MOST_ATTACHMENTS } from './limits';
import { STATE_DIR } from './work';

export const ATTACHMENTS_DIR = `${STATE_DIR}/attachments`;

/** A file that the agent and its reviewer may read. The home has its content. */
export interface Attachment {
  name: string;
  sha256: string;
}

export const ATTACHMENTS_SCHEMA: Schema = {
  ...listOf(record({ name: NONBLANK, sha256: NONBLANK })),
  maxItems: MOST_ATTACHMENTS,
};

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
