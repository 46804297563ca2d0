import { readFileSync } from 'node:fs';
import { parseProviders, withMissingDefaults } from '#domain/agents/config';
import { type PriceBook, parsePriceBook } from '#domain/agents/cost';
import type { Provider } from '#domain/agents/provider';
import { messageOf } from '#domain/errors';
import { canonicalJson } from '#domain/json';
import {
  DEFAULT_LIMITS,
  type LimitChange,
  limitsDespite,
  type PacingLimits,
  parseLimits,
  withLimits,
} from '#domain/pacing/limits';
import { parseAdapters, withAdapters } from '#domain/providers/registry';
import { LANES, type Lane } from '#domain/work-items/work-item';
import { replaceFile } from './files/atomic';
import { cannotSave, parseStore, persisting, readStoreBytes, writeStore } from './files/json-store';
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

const limitsIn = (path: string, bytes?: Buffer) => (bytes ? parseLimits(path, bytes) : DEFAULT_LIMITS);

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
      limits: new ParsedFile(home.pacing, limitsIn),
      lastGoodLimits: new ParsedFile(home.lastGoodPacing, limitsIn),
      prices: new ParsedFile(home.tokenRates, (path, bytes) => (bytes ? parsePriceBook(path, bytes) : {})),
      pauses: new ParsedFile(home.pacingState, (path, bytes) =>
        pausedLanesIn(path, parseStore(path, bytes, 1)),
      ),
    };
  }

  providers(): Provider[] {
    return withAdapters(this.files.agents.read(), this.files.adapters.read());
  }

  /** Why `providers` would throw, as in the middle of an edit. */
  providersProblem(): string | undefined {
    try {
      this.providers();
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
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
    return (
      this.orElse(this.files.limits, undefined) ??
      limitsDespite(textOrNothing(this.home.pacing), this.orElse(this.files.lastGoodLimits, DEFAULT_LIMITS))
    );
  }

  /** Keeps a copy of limits that can be read. They stand, also after a restart, while the file is malformed. */
  async keepGoodLimits(): Promise<void> {
    const { lastGoodPacing } = this.home;
    const unkept = () => {
      const limits = this.orElse(this.files.limits, undefined);
      const kept = this.files.lastGoodLimits.read();
      const comparable = (each: PacingLimits) => canonicalJson({ ...each, version: 1 });
      return limits && comparable(limits) !== comparable(kept) ? limits : undefined;
    };
    if (!unkept()) return;
    await withLock(lockPathFor(lastGoodPacing), () => {
      const limits = unkept();
      if (limits) writeStore(lastGoodPacing, { version: 1, ...limits });
    });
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
  private orElse<T, Fallback>(source: ParsedFile<T>, fallback: Fallback): T | Fallback {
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
