import { readFileSync } from 'node:fs';
import { parseProviders, withMissingDefaults } from '#domain/agents/config';
import { type PriceBook, parsePriceBook } from '#domain/agents/cost';
import type { Provider } from '#domain/agents/provider';
import { messageOf } from '#domain/errors';
import {
  DEFAULT_LIMITS,
  type LimitChange,
  type PacingLimits,
  parseLimits,
  salvageCaps,
  withLimits,
} from '#domain/pacing/limits';
import { parseAdapters, withAdapters } from '#domain/providers/registry';
import { LANES, type Lane } from '#domain/work-items/work-item';
import { replaceFile } from './files/atomic';
import { cannotSave, persisting, readStore, readStoreBytes } from './files/json-store';
import { lockPathFor, withLock } from './files/lock';
import type { Home } from './home';
import type { Logger } from './logger';
import { pausedLanesIn } from './pacing/pauses';

function textOrNothing(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** The owner's settings. They are read at each use, so an edit needs no restart. */
export class Settings {
  private readonly warnings = new Map<string, string>();

  constructor(
    private readonly home: Home,
    private readonly logger: Logger,
    private readonly onChange: () => void,
  ) {}

  providers(): Provider[] {
    const { agents, adapters } = this.home;
    const registry = readStoreBytes(adapters);
    return withAdapters(
      parseProviders(agents, readStoreBytes(agents)),
      registry ? parseAdapters(adapters, registry) : [],
    );
  }

  /** Writes the built-in providers into agents.json, where the owner can see and change them. */
  async seedProviders(): Promise<void> {
    const { agents } = this.home;
    try {
      await withLock(lockPathFor(agents), () => {
        const text = withMissingDefaults(agents, readStoreBytes(agents));
        if (text !== undefined) replaceFile(agents, text);
      });
    } catch (error) {
      this.logger.warn({ file: agents }, messageOf(error));
    }
  }

  limits(): PacingLimits {
    const path = this.home.pacing;
    const limits = this.document(path, parseLimits, DEFAULT_LIMITS);
    return this.warnings.has(path) ? { ...limits, ...salvageCaps(textOrNothing(path)) } : limits;
  }

  /** Why settings could not be read, when they last were. */
  get problems(): string[] {
    return [...this.warnings.values()];
  }

  async changeLimits(changes: readonly LimitChange[]): Promise<void> {
    const { pacing } = this.home;
    await persisting(cannotSave(pacing), () =>
      withLock(lockPathFor(pacing), () =>
        replaceFile(pacing, withLimits(pacing, readStoreBytes(pacing), changes)),
      ),
    );
    this.onChange();
  }

  prices(): PriceBook {
    return this.document(this.home.tokenRates, parsePriceBook, {});
  }

  /** If the pauses cannot be read, nothing starts: the owner may have asked for exactly that. */
  pausedLanes(): Lane[] {
    const path = this.home.pacingState;
    return this.orElse(path, [...LANES], () => pausedLanesIn(path, readStore(path, 1)));
  }

  private document<T>(path: string, parse: (file: string, bytes: Uint8Array) => T, fallback: T): T {
    return this.orElse(path, fallback, () => {
      const bytes = readStoreBytes(path);
      return bytes ? parse(path, bytes) : fallback;
    });
  }

  /** Warns once for each new problem, not on every read. */
  private orElse<T>(file: string, fallback: T, read: () => T): T {
    try {
      const value = read();
      this.warnings.delete(file);
      return value;
    } catch (error) {
      const message = messageOf(error);
      if (this.warnings.get(file) !== message) this.logger.warn({ file }, message);
      this.warnings.set(file, message);
      return fallback;
    }
  }
}
