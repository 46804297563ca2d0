import { readStoreBytes } from './json-store';

/** A file that is read at each use, and parsed only when its bytes have changed. Callers must not alter the value. */
export class ParsedFile<T> {
  private last: { bytes: Buffer | undefined; value: T } | undefined;

  constructor(
    readonly path: string,
    private readonly parse: (path: string, bytes: Buffer | undefined) => T,
  ) {}

  read(): T {
    const bytes = readStoreBytes(this.path);
    const before = this.last?.bytes;
    if (!this.last || !(bytes && before ? bytes.equals(before) : bytes === before))
      this.last = { bytes, value: this.parse(this.path, bytes) };
    return this.last.value;
  }
}
