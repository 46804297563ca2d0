import type { Resumption, TranscriptEntry, TranscriptReader } from '#domain/agents/adapter';
import { ADAPTERS } from '#domain/agents/adapters/index';
import type { ProviderKind } from '#domain/agents/provider';
import { tryParseJson } from '#domain/json';
import { sizeOf } from '#stores/files/atomic';
import { readLines } from '#stores/files/lines';

const LONGEST_LINE_BYTES = 8 * 1024 * 1024;

/** Reads an agent's output as it grows. */
export class Transcript {
  readonly reader: TranscriptReader;
  private offset = 0;
  private sizeRead = 0;

  constructor(
    private readonly path: string,
    kind: ProviderKind,
    model = 'default',
    resume?: Resumption,
  ) {
    this.reader = ADAPTERS[kind].reader(model, resume);
  }

  /** What was written since the last call, up to `size`. Once the agent has `ended`, a last line needs no newline. */
  *readNew(ended: boolean, size = sizeOf(this.path)): Generator<TranscriptEntry> {
    if ((size === this.sizeRead || size <= this.offset) && !ended) return;
    this.sizeRead = size;
    for (const { text, end } of readLines(this.path, this.offset, {
      maxLineBytes: LONGEST_LINE_BYTES,
      unterminated: ended,
    })) {
      if (end > size && !ended) return;
      this.offset = end;
      yield* this.reader.read(this.reader.readFiles ? undefined : tryParseJson(text), text);
    }
  }

  /** Leaves at most about `bytes` unread, and says how many it passed over. */
  skipTo(bytes: number): number {
    const from = sizeOf(this.path) - bytes;
    if (from <= this.offset) return 0;
    const [cut] = readLines(this.path, from, { maxLineBytes: 1 });
    const before = this.offset;
    // A last line that is longer than that is shown from its middle.
    this.offset = cut && cut.end < sizeOf(this.path) ? cut.end : from;
    return this.offset - before;
  }

  /** Brings the report up to date. */
  advance(ended: boolean): void {
    for (const _entry of this.readNew(ended));
  }
}
