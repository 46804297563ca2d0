import { listAt } from '#domain/json';
import { settledMs, type Traits, traitsOf } from '#domain/work-items/traits';
import type { WorkItem } from '#domain/work-items/work-item';

/** For each item of a segment, when it settled and which of the segment's sets of traits it has. */
export interface Columns {
  settled: number[];
  traits: Traits[];
  trait_of: number[];
}

export function columnsOf(items: readonly WorkItem[]): Columns {
  const places = new Map<string, number>();
  const trait_of = items.map((item) => {
    const key = JSON.stringify(traitsOf(item));
    if (!places.has(key)) places.set(key, places.size);
    return places.get(key) ?? 0;
  });
  return {
    settled: items.map(settledMs),
    traits: [...places.keys()].map((key) => JSON.parse(key)),
    trait_of,
  };
}

/** A segment's first line. Its parts are made on first use, since most callers need only one. */
export class SegmentIndex {
  readonly ids: readonly string[];
  private readonly offsets: Float64Array;
  private positions: Map<string, number> | undefined;
  private sifting: (Columns & { newest: number; oldest: number }) | undefined;
  private readonly stored: Columns | undefined;

  /** `start` is where the items begin. */
  constructor(header: unknown, start: number) {
    this.ids = listAt(header, 'ids') as string[];
    const lengths = listAt(header, 'lengths');
    this.offsets = new Float64Array(this.ids.length + 1).fill(start);
    for (let position = 0; position < this.ids.length; position++)
      this.offsets[position + 1] = (this.offsets[position] ?? 0) + Number(lengths[position]);
    const { settled, traits, trait_of } = header as Partial<Columns>;
    this.stored = settled && traits && trait_of && { settled, traits, trait_of };
  }

  positionOf(id: string): number | undefined {
    this.positions ??= new Map(this.ids.map((each, position) => [each, position]));
    return this.positions.get(id);
  }

  rangeAt(position: number): [start: number, end: number] {
    return [this.offsets[position] ?? 0, this.offsets[position + 1] ?? 0];
  }

  /** `load` reads the items of a segment whose first line has no columns. */
  columns(load: () => WorkItem[]) {
    if (this.sifting) return this.sifting;
    const columns = this.stored ?? columnsOf(load());
    this.sifting = { ...columns, newest: Math.max(...columns.settled), oldest: Math.min(...columns.settled) };
    return this.sifting;
  }
}
