import { readFileSync } from 'node:fs';
import type { RequestListener } from 'node:http';
import fastifyStatic from '@fastify/static';
import fastify from 'fastify';
import { type ErrorCode, FoundryError, messageOf, notFound } from '#domain/errors';
import type { LogOffsets } from '#domain/events/event';
import { numberAt } from '#domain/json';
import { MAX_INPUT_BYTES } from '#domain/limits';
import { oneLine } from '#domain/text';
import { builtFile } from '#host/programs';
import type { ServiceContext } from '#operations/service';
import type { Handlers } from '../handlers-type';
import { unaryCalls } from '../unary-calls';
import { serveAttachments } from './attachments';
import { serveBoard } from './board';
import { Metrics } from './metrics';
import { serveStreams } from './streams';

const STATUS: Record<ErrorCode, number> = {
  INVALID_ARGUMENT: 400,
  UNAUTHENTICATED: 401,
  NOT_FOUND: 404,
  ALREADY_EXISTS: 409,
  FAILED_PRECONDITION: 409,
  INTERNAL: 500,
  UNAVAILABLE: 503,
};

/** All that lies behind the gate. */
export async function openSite(
  context: ServiceContext,
  handlers: Handlers,
  logAtStart: LogOffsets,
): Promise<RequestListener> {
  const site = fastify({ bodyLimit: 4 * MAX_INPUT_BYTES, routerOptions: { maxParamLength: 2000 } });
  site.removeContentTypeParser('text/plain');
  site.setErrorHandler((error, { url }, reply) => {
    const status =
      error instanceof FoundryError ? STATUS[error.code] : (numberAt(error, 'statusCode') ?? 500);
    if (status === 500) context.logger.error({ err: error, url }, 'a request failed');
    return reply
      .status(status)
      .type('application/json')
      .send({ message: oneLine(context.redact(messageOf(error)), 1000) });
  });

  const calls = unaryCalls(handlers);
  site.post<{ Params: { call: string } }>('/api/calls/:call', async ({ params, body }) => {
    const call = calls.get(params.call);
    if (!call) throw notFound(`there is no call "${params.call}"; check its name, or reload the dashboard`);
    return call(body ?? {});
  });
  serveStreams(site, context);
  await site.register((scope) => serveAttachments(scope, context));

  const metrics = new Metrics(context, logAtStart);
  site.get('/metrics', async (_request, reply) =>
    reply.type(metrics.contentType).send(await metrics.scrape()),
  );
  await site.register((board) => serveBoard(board, context), { prefix: '/queues' });

  // Their names have a hash of their content.
  await site.register(fastifyStatic, {
    root: builtFile('web/assets'),
    prefix: '/assets/',
    cacheControl: false,
    decorateReply: false,
    setHeaders: (reply) => void reply.header('cache-control', 'private, max-age=31536000, immutable'),
  });
  const page = readFileSync(builtFile('web/index.html'));
  site.setNotFoundHandler(({ method, url }, reply) => {
    if ((method !== 'GET' && method !== 'HEAD') || /^\/(api|assets|queues)\//.test(url))
      throw notFound('there is no such route');
    return reply.type('text/html; charset=utf-8').send(page);
  });
  await site.ready();
  return site.routing;
}
