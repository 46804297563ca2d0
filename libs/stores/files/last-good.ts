import { messageOf } from '#domain/errors';
import type { Logger } from '../logger';

/** While a file cannot be read, as in the middle of an edit, its last good reading stands. */
export class LastGood<T> {
  private value: T | undefined;
  private problem: string | undefined;

  constructor(private readonly logger: Logger) {}

  read(load: () => T): T {
    try {
      this.value = load();
      this.problem = undefined;
    } catch (error) {
      if (this.value === undefined) throw error;
      if (this.problem !== messageOf(error)) this.logger.warn({}, messageOf(error));
      this.problem = messageOf(error);
    }
    return this.value;
  }

  /** Why the file cannot be read now, whether or not a good reading stands. */
  problemOf(load: () => T): string | undefined {
    try {
      this.read(load);
      return this.problem;
    } catch (error) {
      return messageOf(error);
    }
  }
}
