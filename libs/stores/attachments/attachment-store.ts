import { join } from 'node:path';
import { sha256 } from '#domain/ids';
import { replaceFile } from '../files/atomic';
import type { Home } from '../home';

/** Files are named by the hash of their content, in a folder that is named by that hash's kind. */
export const attachmentsFolder = (home: Home) => join(home.attachments, 'sha256');

export const attachmentPath = (home: Home, digest: string) => join(attachmentsFolder(home), digest);

/** One that is there already is written again, so that its age says when it was last attached. */
export function saveAttachment(home: Home, content: Uint8Array): string {
  const digest = sha256(content);
  replaceFile(attachmentPath(home, digest), content);
  return digest;
}
