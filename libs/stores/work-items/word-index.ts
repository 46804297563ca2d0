// Which texts have which words. A search word has no space in it, so it lies within one word of any text that has it. A search
// therefore scans only the list of distinct words, and still finds any part of a word.

/** The sizes of an index's parts, which lie in this order. */
export interface IndexSizes {
  /** The distinct words, each with a newline. */
  word_bytes: number;
  /** For each, two 32-bit numbers: where it ends, and where its positions end. */
  words: number;
  /** 16 bits each: the texts that have the first word, then those that have the second, and so on. */
  positions: number;
}

export const bytesOf = ({ word_bytes, words, positions }: IndexSizes) =>
  word_bytes + 8 * words + 2 * positions;

export function indexOf(texts: readonly string[]): { sizes: IndexSizes; content: Buffer } {
  const found = new Map<string, number[]>();
  for (const [position, text] of texts.entries())
    for (const word of text.split(/\s+/)) {
      const positions = found.get(word);
      if (!positions) found.set(word, [position]);
      else if (positions.at(-1) !== position) positions.push(position);
    }
  const ends = new Uint32Array(2 * found.size);
  let [word_bytes, words, positions] = [0, 0, 0];
  for (const [word, { length }] of found) {
    word_bytes += Buffer.byteLength(word) + 1;
    positions += length;
    ends.set([word_bytes, positions], 2 * words++);
  }
  const all = new Uint16Array(positions);
  for (const [place, each] of [...found.values()].entries()) all.set(each, ends[2 * place - 1] ?? 0);
  const parts = [
    Buffer.from([...found.keys(), ''].join('\n')),
    Buffer.from(ends.buffer),
    Buffer.from(all.buffer),
  ];
  return { sizes: { word_bytes, words, positions }, content: Buffer.concat(parts) };
}

/** Gives bytes of the index that nothing else shares memory with. */
export type ReadIndex = (start: number, end: number) => Uint8Array;

/** The positions of the texts that have every one of `wanted`. */
export function textsWith(wanted: readonly string[], sizes: IndexSizes, read: ReadIndex): Uint16Array {
  if (wanted.length === 0) return new Uint16Array();
  const positionsAt = sizes.word_bytes + 8 * sizes.words;
  const words = Buffer.from(read(0, sizes.word_bytes).buffer);
  const ends = new Uint32Array(read(sizes.word_bytes, positionsAt).buffer);
  const end = (place: number, part: 0 | 1) => ends[2 * place + part] ?? 0;
  let texts: Set<number> | undefined;
  for (const needle of wanted.map((word) => Buffer.from(word))) {
    const places: number[] = [];
    for (let place = 0, at = words.indexOf(needle); at !== -1; at = words.indexOf(needle, end(place, 0))) {
      while (end(place, 0) <= at) place++;
      places.push(place);
    }
    const [first, last] = [end((places[0] ?? 0) - 1, 1), end(places.at(-1) ?? -1, 1)];
    const positions = new Uint16Array(read(positionsAt + 2 * first, positionsAt + 2 * last).buffer);
    const having = new Set<number>();
    for (const place of places)
      for (const position of positions.subarray(end(place - 1, 1) - first, end(place, 1) - first))
        if (!texts || texts.has(position)) having.add(position);
    texts = having;
    if (texts.size === 0) break;
  }
  return Uint16Array.from(texts ?? []);
}
