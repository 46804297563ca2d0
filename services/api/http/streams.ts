import { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { imageTypeOf } from '#domain/dashboard/review';
import { invalid } from '#domain/errors';
import { formatCursor, parseCursor } from '#domain/events/cursor';
import type { LogOffsets } from '#domain/events/event';
import { textAt } from '#domain/json';
import { readTranscript } from '#operations/agents/transcripts';
import { watchEvents } from '#operations/events/watch';
import type { ServiceContext } from '#operations/service';
import { readDiff, readDiffBetween, readFileAt, readFileDiff } from '#operations/work-items/diff';
import { getWorkItem } from '#operations/work-items/queries';

const KEEP_ALIVE_MS = 15_000;
/** Of each session, the page shows what the last of this much output says. */
const TRANSCRIPT_TAIL_BYTES = 128 * 1024;
const TEXT = 'text/plain; charset=utf-8';

type OfItem = { Params: { id: string } };

const message = (event: string, data: object, id?: string) =>
  `${id ? `id: ${id}\n` : ''}event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;

/** Sends no faster than the client reads. An error before the first part is an ordinary refusal. */
async function stream(
  reply: FastifyReply,
  type: string,
  open: (signal: AbortSignal) => AsyncGenerator<string | Buffer>,
) {
  const gone = new AbortController();
  reply.raw.on('close', () => gone.abort());
  const parts = open(gone.signal);
  const first = await parts.next();
  async function* whole() {
    if (!first.done) yield first.value;
    let count = 0;
    for await (const part of parts) {
      yield part;
      // A quick reader would otherwise keep every other request waiting.
      if (++count % 200 === 0) await nextTurn();
    }
  }
  const body = Readable.from(whole(), { objectMode: false }).on(
    'close',
    () => void parts.return(undefined).catch(() => {}),
  );
  if (type === 'text/event-stream') {
    // A proxy ends a connection that says nothing.
    const timer = setInterval(() => reply.raw.write(':\n\n'), KEEP_ALIVE_MS);
    body.on('end', () => clearInterval(timer)).on('close', () => clearInterval(timer));
    void reply.header('x-accel-buffering', 'no');
  }
  return reply.type(type).send(body);
}

async function* events(context: ServiceContext, from: LogOffsets, signal: AbortSignal) {
  yield `retry: 1000\n${message('ready', {}, formatCursor(from))}`;
  for await (const { event, cursor } of watchEvents(context, { from }, signal)) {
    const { id: event_id, event_type, project, occurred_at } = event;
    const work_item_id = textAt(event.payload, 'item_id');
    yield message(
      'message',
      { event_id, event_type, project, occurred_at, work_item_id },
      formatCursor(cursor),
    );
  }
}

async function* transcriptEnd(context: ServiceContext, id: string, signal: AbortSignal) {
  getWorkItem(context, id);
  yield message('ready', {});
  for await (const entry of readTranscript(context, id, {
    follow: true,
    signal,
    tailBytes: TRANSCRIPT_TAIL_BYTES,
  }))
    yield message('message', entry);
  yield message('end', {});
}

async function* wholeTranscript(context: ServiceContext, id: string, signal: AbortSignal) {
  for await (const { kind, text } of readTranscript(context, id, { follow: false, signal }))
    yield kind === 'message' ? `${text}\n` : `[${kind}] ${text}\n`;
}

export function serveStreams(site: FastifyInstance, context: ServiceContext): void {
  site.get('/api/events', ({ headers, query }, reply) => {
    const cursor = textAt(headers, 'last-event-id') || textAt(query, 'cursor');
    const from = cursor ? parseCursor(cursor) : context.log.end(Date.now());
    return stream(reply, 'text/event-stream', (signal) => events(context, from, signal));
  });
  site.get<OfItem>('/api/items/:id/transcript', ({ params }, reply) =>
    stream(reply, 'text/event-stream', (signal) => transcriptEnd(context, params.id, signal)),
  );
  site.get<OfItem>('/api/items/:id/transcript.txt', ({ params }, reply) =>
    stream(reply, TEXT, (signal) => wholeTranscript(context, params.id, signal)),
  );
  site.get<OfItem>('/api/items/:id/diff', ({ params, query }, reply) =>
    stream(reply, TEXT, async function* () {
      const tree = textAt(query, 'tree');
      if (tree) yield* readDiffBetween(context, params.id, textAt(query, 'from_tree') ?? '', tree);
      else for await (const { data } of readDiff(context, params.id, false)) yield data;
    }),
  );
  site.get<OfItem>('/api/items/:id/file-diff', ({ params, query }, reply) => {
    const [from_tree = '', tree = '', path = '', old_path = path, status = 'M', whole] = [
      'from_tree',
      'tree',
      'path',
      'old_path',
      'status',
      'whole',
    ].map((name) => textAt(query, name));
    const change = { from_tree, tree, path, old_path, status, whole: whole === 'true' };
    return stream(reply, TEXT, () => readFileDiff(context, params.id, change));
  });
  site.get<OfItem>('/api/items/:id/image', async ({ params, query }, reply) => {
    const [tree = '', path = ''] = [textAt(query, 'tree'), textAt(query, 'path')];
    const type = imageTypeOf(path);
    if (!type) throw invalid(`"${path}" is no image; read it in the patch`);
    const bytes = await readFileAt(context, params.id, tree, path);
    // An SVG that is opened by itself is a page, and an agent wrote it.
    reply.raw.setHeader('content-security-policy', "sandbox; default-src 'none'; style-src 'unsafe-inline'");
    return reply.type(type).send(bytes);
  });
}
