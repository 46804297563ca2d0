import { checkAttachmentSize } from '#domain/tasks/limits';
import { saveAttachment } from '#stores/attachments/attachment-store';
import type { Context } from '../context';

/** Stores a file that arrives in pieces, and returns the hash by which a task names it. */
export async function addAttachment(
  { home }: Context,
  chunks: AsyncIterable<{ data: Uint8Array }>,
): Promise<string> {
  const pieces = [];
  let bytes = 0;
  for await (const { data } of chunks) {
    bytes += data.length;
    checkAttachmentSize('the attachment', bytes);
    pieces.push(data);
  }
  return saveAttachment(home, Buffer.concat(pieces));
}
