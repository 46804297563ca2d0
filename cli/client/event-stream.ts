import { setTimeout as sleep } from 'node:timers/promises';
import type { Metadata } from 'nice-grpc';
import { CURSOR_HEADER } from '#domain/transport';
import type { WatchResponse } from '#proto/foundry';
import type { Daemon } from './daemon';
import { DaemonUnreachable, GIVE_UP_AFTER_MS, RECONNECT_EVERY_MS } from './unreachable';

/** Finds where the log ends now. A Watch from there misses nothing that happens afterwards. */
export async function currentCursor({ foundry }: Daemon): Promise<string> {
  const enough = new AbortController();
  let cursor: string | undefined;
  const onHeader = (header: Metadata) => {
    cursor = header.get(CURSOR_HEADER);
    if (cursor !== undefined) enough.abort();
  };
  try {
    for await (const _event of foundry.watch({}, { signal: enough.signal, onHeader })) break;
  } catch (error) {
    if (cursor === undefined) throw error;
  }
  return cursor ?? '';
}

/** Watches from a cursor, and through a restart of the daemon. */
export async function* eventsFrom(
  { foundry }: Daemon,
  from: string,
  project = '',
): AsyncGenerator<WatchResponse> {
  let cursor = from;
  let lostAt: number | undefined;
  const onHeader = () => {
    lostAt = undefined;
  };
  for (;;) {
    try {
      for await (const event of foundry.watch({ project, cursor }, { onHeader })) {
        cursor = event.cursor;
        yield event;
      }
    } catch (error) {
      lostAt ??= performance.now();
      if (!(error instanceof DaemonUnreachable) || performance.now() - lostAt > GIVE_UP_AFTER_MS) throw error;
    }
    await sleep(RECONNECT_EVERY_MS);
  }
}
