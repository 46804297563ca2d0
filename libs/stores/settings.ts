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
import { cannotSave, parseStore, persisting, readStoreBytes } from './files/json-store';
import { lockPathFor, withLock } from './files/lock';
import { ParsedFile } from './files/parsed-file';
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
  private readonly files;

  constructor(
    private readonly home: Home,
    private readonly logger: Logger,
    private readonly onChange: () => void,
  ) {
    this.files = {
      agents: new ParsedFile(home.agents, parseProviders),
      adapters: new ParsedFile(home.adapters, (path, bytes) => (bytes ? parseAdapters(path, bytes) : [])),
      limits: new ParsedFile(home.pacing, (path, bytes) =>
        bytes ? parseLimits(path, bytes) : DEFAULT_LIMITS,
      ),
      prices: new ParsedFile(home.tokenRates, (path, bytes) => (bytes ? parsePriceBook(path, bytes) : {})),
      pauses: new ParsedFile(home.pacingState, (path, bytes) =>
        pausedLanesIn(path, parseStore(path, bytes, 1)),
      ),
    };
  }

  providers(): Provider[] {
    return withAdapters(this.files.agents.read(), this.files.adapters.read());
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
    const limits = this.orElse(this.files.limits, DEFAULT_LIMITS);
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
    return this.orElse(this.files.prices, {});
  }

  /** If the pauses cannot be read, nothing starts: the owner may have asked for exactly that. */
  pausedLanes(): Lane[] {
    return [...this.orElse(this.files.pauses, [...LANES])];
  }

  /** Warns once for each new problem, not on every read. */
  private orElse<T>(source: ParsedFile<T>, fallback: T): T {
    const file = source.path;
    try {
      const value = source.read();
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
