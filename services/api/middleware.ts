import { ServerError, type ServerMiddleware, Status } from 'nice-grpc';
import { bearerOf } from '#domain/dashboard/access';
import { FoundryError, messageOf } from '#domain/errors';
import type { Environment } from '#domain/processes/environment';
import { isSameSecret, redactor } from '#domain/secrets';
import { oneLine } from '#domain/text';
import { DAEMON_ERROR_TRAILER, requiresToken } from '#domain/transport';
import type { CurrentToken } from '#stores/current-token';
import type { Logger } from '#stores/logger';
import { secretFiles } from '#stores/secret-files';

/** The one place where Foundry's errors become status codes. */
export function translateErrors(logger: Logger): ServerMiddleware {
  const redact = redactor(process.env, secretFiles(process.env));
  return async function* (call, context) {
    try {
      return yield* call.next(call.request, context);
    } catch (error) {
      if (context.signal.aborted) throw error;
      const code = error instanceof FoundryError ? error.code : 'INTERNAL';
      if (code === 'INTERNAL') logger.error({ err: error, method: call.method.path }, 'a call failed');
      context.trailer.set(DAEMON_ERROR_TRAILER, code);
      // A message travels in a header, and may quote input of any length.
      throw new ServerError(Status[code], oneLine(redact(messageOf(error)), 1000));
    }
  };
}

export function requireToken(env: Environment, token: CurrentToken): ServerMiddleware {
  const required = requiresToken(env);
  const source = env.FOUNDRY_TOKEN?.trim()
    ? 'the value that the daemon was started with'
    : `the contents of the file "token" in the daemon's FOUNDRY_HOME`;
  const refusal = (problem: string) =>
    new FoundryError('UNAUTHENTICATED', `${problem}; set FOUNDRY_TOKEN to ${source}`);
  return async function* (call, context) {
    if (!required) return yield* call.next(call.request, context);
    const given = bearerOf(context.metadata.get('authorization'));
    const expected = token.read();
    if (!(given && expected && isSameSecret(given, expected)))
      throw refusal(given === undefined ? 'no token was sent' : 'the token is wrong');
    if (!call.responseStream) return yield* call.next(call.request, context);

    // A stream would otherwise outlast the token that opened it.
    const changed = new AbortController();
    const stopListening = token.onChange(() => changed.abort(refusal('the token has changed')));
    const signal = AbortSignal.any([context.signal, changed.signal]);
    try {
      for await (const response of call.next(call.request, { ...context, signal })) {
        changed.signal.throwIfAborted();
        yield response;
      }
    } catch (error) {
      if (!changed.signal.aborted) throw error;
    } finally {
      stopListening();
    }
    changed.signal.throwIfAborted();
    return undefined;
  };
}
