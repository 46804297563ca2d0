import type { Emission } from '#domain/events/emission';
import { type JsonObject, listAt, textAt } from '#domain/json';
import type { Sentinel } from '#domain/sentinels/sentinel';
import type { EventedStore } from '../files/evented-store';
import { malformed, recordsOf } from '../files/json-store';
import { LastGood } from '../files/last-good';
import type { Logger } from '../logger';

export interface SentinelState {
  sentinels: Sentinel[];
  /** Firings that were committed with their `last_fired`, and may not have been emitted yet. */
  firings: Emission[];
}

export class SentinelStore {
  private readonly lastGood: LastGood<SentinelState>;

  constructor(
    private readonly file: EventedStore,
    logger: Logger,
  ) {
    this.lastGood = new LastGood(logger);
  }

  read(): SentinelState {
    return this.lastGood.read(() => this.stateOf(this.file.read()));
  }

  get problem(): string | undefined {
    return this.lastGood.problemOf(() => this.stateOf(this.file.read()));
  }

  /** `change` returns the parts to replace, or nothing to leave the file alone. */
  async update(change: (state: SentinelState) => Partial<SentinelState> | undefined): Promise<SentinelState> {
    const saved = await this.file.update((file) => {
      const before = this.stateOf(file);
      const changed = change(before);
      const state = { ...before, ...changed };
      const fields = {
        sentinels: state.sentinels,
        firings: state.firings.length > 0 ? state.firings : undefined,
      };
      return { fields: changed && fields, result: state };
    });
    return this.lastGood.read(() => saved);
  }

  private stateOf(file: JsonObject): SentinelState {
    const sentinels = recordsOf<Sentinel>(this.file.path, file, 'sentinels', ['name']);
    const broken = sentinels.find(
      (each) =>
        [
          textAt(each, 'schedule', 'cron'),
          textAt(each, 'emit', 'event_type'),
          textAt(each, 'emit', 'project'),
        ].includes(undefined) || typeof each.enabled !== 'boolean',
    );
    if (broken)
      throw malformed(
        this.file.path,
        `sentinel "${broken.name}" needs schedule.cron, emit.event_type, emit.project and enabled`,
      );
    return { sentinels, firings: listAt(file, 'firings') as Emission[] };
  }
}
