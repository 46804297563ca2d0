import type { FoundryEvent, Outbox } from '#domain/events/event';
import type { JsonObject } from '#domain/json';
import type { EventLog } from '../events/event-log';
import type { Logger } from '../logger';
import { readStore, withStoreLock, writeStore } from './json-store';
import { lockPathFor, withLock } from './lock';

export interface StoreChange<T> {
  /** The keys to replace. Without any, nothing is written. */
  fields?: JsonObject;
  events?: FoundryEvent[];
  result: T;
}

/** A small JSON store whose changes commit together with their events. */
export class EventedStore {
  constructor(
    readonly path: string,
    private readonly log: EventLog,
    private readonly logger: Logger,
    private readonly onCommit: () => void,
  ) {}

  read(): JsonObject {
    return readStore(this.path, 1);
  }

  update<T>(change: (file: JsonObject) => StoreChange<T> | Promise<StoreChange<T>>): Promise<T> {
    return withStoreLock(this.path, async () => {
      const file = this.read();
      const { fields, events = [], result } = await change(file);
      if (!fields) return result;
      const outbox = this.log.outboxFor(events, file.outbox as Outbox | undefined);
      const saved = {
        version: 1,
        ...file,
        ...fields,
        outbox: outbox.events.length > 0 ? outbox : undefined,
      };
      writeStore(this.path, saved);
      await this.emptyOutbox(saved);
      this.onCommit();
      return result;
    });
  }

  /** Logs the events of a commit whose writer died before it could. */
  async deliverOutbox(): Promise<void> {
    if (this.read().outbox) await withLock(lockPathFor(this.path), () => this.emptyOutbox(this.read()));
  }

  private async emptyOutbox({ outbox, ...file }: JsonObject): Promise<void> {
    if (!outbox) return;
    try {
      await this.log.deliver(outbox as Outbox);
      writeStore(this.path, file);
    } catch (err) {
      this.logger.warn({ err, file: this.path }, 'events wait in their store until the log can be written');
    }
  }
}
