import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Outbox } from '#domain/events/event';
import { createFile } from '../files/atomic';
import { cannotSave, formatStore, persisting, readStore } from '../files/json-store';

/** Remembers events that were emitted with an idempotency key and are no work item's root. */
export class Emissions {
  constructor(private readonly folder: string) {}

  pathOf(eventId: string): string {
    return join(this.folder, `${eventId}.json`);
  }

  has(eventId: string): boolean {
    return existsSync(this.pathOf(eventId));
  }

  /** Returns the outbox of whoever came first with this event id, which is safe for everyone to deliver. */
  claim(eventId: string, outbox: Outbox): Promise<{ outbox: Outbox; first: boolean }> {
    const path = this.pathOf(eventId);
    return persisting(cannotSave(path), () => {
      const first = createFile(path, formatStore({ version: 1, outbox }));
      return { first, outbox: first ? outbox : (readStore(path, 1).outbox as Outbox) };
    });
  }
}
