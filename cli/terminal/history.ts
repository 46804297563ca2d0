import { listAt } from '#domain/json';
import { readStore, writeStore } from '#stores/files/json-store';

const MOST_LINES = 500;

/** The commands of earlier visits, newest first. A file that cannot be read is left alone. */
export class History {
  readonly lines: string[] = [];
  private writable = true;

  constructor(private readonly path: string) {
    try {
      this.lines = listAt(readStore(path, 1), 'lines').filter((line) => typeof line === 'string');
    } catch {
      this.writable = false;
    }
  }

  /** Free text is not kept, since it may be a secret that was pasted into the wrong window. */
  save(lines: readonly string[]): void {
    try {
      const commands = lines.filter((line) => line.trimStart().startsWith('/')).slice(0, MOST_LINES);
      if (this.writable) writeStore(this.path, { version: 1, lines: commands });
    } catch {
      // A full disk must not end the terminal.
    }
  }
}
