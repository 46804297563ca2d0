import type { FastifyInstance } from 'fastify';
import { addAttachment } from '#operations/attachments/attachments';
import type { Context } from '#operations/context';

async function* piecesOf(body: AsyncIterable<Uint8Array>) {
  for await (const data of body) yield { data };
}

/** AddAttachment, for a browser. The body is the file's bytes, whatever their type. */
export async function serveAttachments(site: FastifyInstance, context: Context): Promise<void> {
  site.removeAllContentTypeParsers();
  site.addContentTypeParser('*', (_request, _body, done) => done(null));
  site.post('/api/attachments', async ({ raw }) => {
    try {
      return { sha256: await addAttachment(context, piecesOf(raw.iterator({ destroyOnReturn: false }))) };
    } finally {
      // A client that is still sending a file which is too large must be able to finish, and read the refusal.
      raw.resume();
    }
  });
}
