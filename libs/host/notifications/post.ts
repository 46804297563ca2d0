import { messageOf } from '#domain/errors';
import { textAt } from '#domain/json';
import type { SendFailure } from '#domain/notifications/webhook';

export const POST_TIMEOUT_MS = 10_000;

/** Gives nothing if the receiver took it. A redirect is not followed, since it would take the signed body elsewhere. */
export async function post(
  url: string,
  request: { body: string; headers: Record<string, string> },
): Promise<SendFailure | undefined> {
  try {
    const { ok, status, body } = await fetch(url, {
      ...request,
      method: 'POST',
      redirect: 'manual',
      signal: AbortSignal.timeout(POST_TIMEOUT_MS),
    });
    await body?.cancel();
    return ok ? undefined : { status, message: `the receiver answered ${status}` };
  } catch (error) {
    return {
      message: `the receiver cannot be reached (${textAt(error, 'cause', 'code') ?? textAt(error, 'cause', 'message') ?? messageOf(error)})`,
    };
  }
}
