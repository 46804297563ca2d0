import { existsSync } from 'node:fs';
import { messageOf } from '#domain/errors';
import type { Environment } from '#domain/processes/environment';
import type { Home } from './home';
import type { Logger } from './logger';
import { ensureToken, readToken } from './token';

const LOOK_EVERY_MS = 500;
/** An editor or a secret manager may take the file away for a moment. One that stays away was deleted. */
const MISSING_AT_MOST_MS = 3000;

/** The token that the API accepts. It is read at each use, and the last one stands while its file is empty or away. */
export class CurrentToken {
  private value: string | undefined;
  private missingSince: number | undefined;
  private warning: string | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly listeners = new Set<() => void>();

  constructor(
    private readonly home: Home,
    private readonly env: Environment,
    private readonly logger: Logger,
  ) {}

  start(): void {
    this.value = ensureToken(this.home, this.env);
    // An open stream makes no new request by which a change would be noticed.
    this.timer = setInterval(() => this.read(), LOOK_EVERY_MS).unref();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  /** Nothing until `start`. */
  read(): string | undefined {
    if (this.value === undefined) return undefined;
    const found = this.find();
    if (found !== undefined && found !== this.value) {
      this.value = found;
      this.logger.info({}, 'the token has changed, so every session has ended');
      for (const listener of [...this.listeners]) listener();
    }
    return this.value;
  }

  /** Returns the way to stop listening. */
  onChange(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  private find(): string | undefined {
    try {
      const found = readToken(this.home, this.env);
      this.missingSince = found === undefined ? (this.missingSince ?? performance.now()) : undefined;
      if (found !== undefined) this.warning = undefined;
      const isOverdue =
        this.missingSince !== undefined && performance.now() - this.missingSince > MISSING_AT_MOST_MS;
      // A home that was deleted whole is not made again.
      return isOverdue && existsSync(this.home.root) ? ensureToken(this.home, this.env) : found;
    } catch (error) {
      if (this.warning !== messageOf(error))
        this.logger.warn({}, `the last token stands: ${messageOf(error)}`);
      this.warning = messageOf(error);
      return undefined;
    }
  }
}
