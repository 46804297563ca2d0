import { ServerError, type ServerMiddleware, Status } from 'nice-grpc';
import { bearerOf } from '#domain/dashboard/access';
import { FoundryError, messageOf } from '#domain/errors';
import { isSameSecret, redactor } from '#domain/secrets';
import { oneLine } from '#domain/text';
import { DAEMON_ERROR_TRAILER } from '#domain/transport';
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

export function requireToken(required: boolean, expected: () => string | undefined): ServerMiddleware {
  return async function* (call, context) {
    const given = bearerOf(context.metadata.get('authorization'));
    const token = expected();
    if (required && !(given && token && isSameSecret(given, token))) {
      const problem = given === undefined ? 'no token was sent' : 'the token is wrong';
      throw new FoundryError(
        'UNAUTHENTICATED',
        `${problem}; set FOUNDRY_TOKEN to the contents of the file "token" in the daemon's FOUNDRY_HOME`,
      );
    }
    return yield* call.next(call.request, context);
  };
}
