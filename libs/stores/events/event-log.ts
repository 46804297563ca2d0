import { join } from 'node:path';
import { type FoundryEvent, type LogOffsets, monthOf, type Outbox } from '#domain/events/event';
import { textAt, tryParseJson } from '#domain/json';
import { namesIn, sizeOf } from '../files/atomic';
import { GroupCommit } from '../files/group-commit';
import { ifPossible } from '../files/if-possible';
import { persisting } from '../files/json-store';
import { appendLines, readLines } from '../files/lines';
import { withLock } from '../files/lock';
import type { Logger } from '../logger';

export interface LoggedEvent {
  event: FoundryEvent;
  /** Where reading goes on from, to see only what follows this event. */
  cursor: LogOffsets;
}

/** The append-only record of every event, a file per month. */
export class EventLog {
  private readonly deliveries = new GroupCommit((outboxes: Outbox[]) => this.append(outboxes));
  constructor(
    private readonly folder: string,
    private readonly logger: Logger,
    private readonly onAppend: () => void,
  ) {}

  /** Notes where the log ends now. Any delivery of these events must lie beyond that point. */
  outboxFor(events: FoundryEvent[], undelivered?: Outbox): Outbox {
    const ends = [...new Set(events.map(monthOf))].map((month) => [month, this.sizeOf(month)]);
    return {
      events: [...(undelivered?.events ?? []), ...events],
      offsets: { ...Object.fromEntries(ends), ...undelivered?.offsets },
    };
  }

  /** Logs each event once, however often and by however many processes the outbox is delivered. */
  deliver(outbox: Outbox): Promise<void> {
    return this.deliveries.join(outbox);
  }

  private async append(outboxes: readonly Outbox[]): Promise<void> {
    const events = outboxes.flatMap((outbox) => outbox.events);
    const months = new Set(outboxes.flatMap(({ offsets }) => Object.keys(offsets)));
    const appended = await persisting(
      (cause) =>
        `cannot write the event log in ${this.folder} (${cause}); check its permissions and free space`,
      () =>
        this.whileLocked(() =>
          [...months].map((month) =>
            this.appendMissing(
              month,
              outboxes.flatMap(({ offsets }) => offsets[month] ?? []),
              events.filter((event) => monthOf(event) === month),
            ),
          ),
        ),
    );
    if (appended.includes(true)) this.onAppend();
  }

  /** Nothing is appended until `action` has ended. */
  whileLocked<T>(action: () => T | Promise<T>): Promise<T> {
    return withLock(join(this.folder, '.lock'), action);
  }

  /** A cursor at the present end. It spans two months, since an event can be delivered just after its month ends. */
  end(now: number): LogOffsets {
    const today = new Date(now);
    const months = [-1, 0].map((shift) =>
      new Date(Date.UTC(today.getUTCFullYear(), today.getUTCMonth() + shift)).toISOString().slice(0, 7),
    );
    return Object.fromEntries(months.map((month) => [month, this.sizeOf(month)]));
  }

  /** Every event beyond the cursor. An empty cursor reads the whole log. */
  *read(from: LogOffsets = {}): Generator<LoggedEvent> {
    const [earliest = ''] = Object.keys(from).sort();
    let cursor = from;
    for (const month of this.months().filter((name) => name >= earliest)) {
      for (const { text, end } of readLines(this.pathOf(month), cursor[month] ?? 0)) {
        cursor = { ...cursor, [month]: end };
        const event = this.parse(text, month, end);
        if (event) yield { event, cursor };
      }
    }
  }

  /** The events of any age whose line holds `id`. Other lines are not parsed, unless they look broken. */
  *mentioning(id: string): Generator<FoundryEvent> {
    for (const month of this.months()) yield* this.mentioningIn(month, id);
  }

  *mentioningIn(month: string, id: string, from = 0): Generator<FoundryEvent> {
    for (const { text, end } of readLines(this.pathOf(month), from, { unterminated: true })) {
      const event = text.includes(id) || !text.endsWith('}') ? this.parse(text, month, end) : undefined;
      if (event) yield event;
    }
  }

  private parse(line: string, month: string, end: number): FoundryEvent | undefined {
    const event = tryParseJson(line);
    if (textAt(event, 'id') && textAt(event, 'event_type')) return event as FoundryEvent;
    if (line.trim() !== '') this.logger.warn({ month, end }, 'skipped a malformed line in the event log');
    return undefined;
  }

  private appendMissing(month: string, offsets: readonly number[], events: FoundryEvent[]): boolean {
    // The month may have been pruned, or restored to an earlier length, since an offset was noted.
    const from = Math.max(...offsets) > this.sizeOf(month) ? 0 : Math.min(...offsets);
    const missing = new Map(events.map((event) => [event.id, event]));
    for (const { text } of readLines(this.pathOf(month), from, { unterminated: true })) {
      missing.delete(textAt(tryParseJson(text), 'id') ?? '');
      if (missing.size === 0 && text !== '') break;
    }
    // With nothing missing this still ends a last line that was whole but for its newline.
    appendLines(
      this.pathOf(month),
      [...missing.values()].map((event) => JSON.stringify(event)),
    );
    return missing.size > 0;
  }

  /** Oldest first. */
  months(): string[] {
    return namesIn(this.folder).flatMap((name) => /^(\d{4}-\d\d)\.jsonl$/.exec(name)?.[1] ?? []);
  }

  private sizeOf(month: string): number {
    // Reading from the start is always safe, and the delivery will report what is wrong.
    return ifPossible(() => sizeOf(this.pathOf(month))) ?? 0;
  }

  pathOf(month: string): string {
    return join(this.folder, `${month}.jsonl`);
  }
}
