import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { slug } from '#domain/ids';
import type { Trace } from '#domain/runs/trace';
import { timestamp } from '#domain/time';
import { ifPresent } from '../files/atomic';
import { persisting, readStore, recordsOf, writeStore } from '../files/json-store';

const FORMAT_VERSION = 1;

/** Finished traces, in a folder per UTC day. */
export class TraceStore {
  constructor(private readonly folder: string) {}

  save(rootEventId: string, trace: Trace, now: number): Promise<void> {
    const path = this.pathOf(timestamp(now).slice(0, 10), rootEventId);
    return persisting(
      (cause) => `cannot save ${path} (${cause}); check its permissions and free space`,
      () => writeStore(path, { version: FORMAT_VERSION, ...trace }),
    );
  }

  find(rootEventId: string): Trace | undefined {
    const path = this.days()
      .map((day) => this.pathOf(day, rootEventId))
      .find((candidate) => existsSync(candidate));
    if (path === undefined) return undefined;
    const file = readStore(path, FORMAT_VERSION);
    return {
      events: recordsOf(path, file, 'events', ['id', 'event_type']),
      block_executions: recordsOf(path, file, 'block_executions', ['block_name']),
      total_duration_ms: Number(file.total_duration_ms ?? 0),
    };
  }

  /** Newest first. */
  private days(): string[] {
    return (ifPresent(() => readdirSync(this.folder)) ?? [])
      .filter((name) => /^\d{4}-\d\d-\d\d$/.test(name))
      .sort()
      .reverse();
  }

  private pathOf(day: string, rootEventId: string): string {
    // Ids are opaque and come from clients, so one that is no plain file name is made into one.
    return join(
      this.folder,
      day,
      `${/^[\w.:-]{1,200}$/.test(rootEventId) ? rootEventId : slug(rootEventId)}.json`,
    );
  }
}
