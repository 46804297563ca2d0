import { asksAboutChoice, FILLERS, irregularForms, splitsOf } from '#domain/memory/english';
import { mayBePrefix, parseQuery, type Query, type Term } from '#domain/memory/query';
import type { MemoryRecord } from '#domain/memory/records';
import { textsOf } from '#domain/memory/search';
import type { Shelf } from '#domain/memory/shelves';
import type { Match } from '#domain/memory/view';
import { indexable } from '#domain/memory/words';
import type { Sqlite } from '../sqlite';

// `search` holds only stems, and a word's beginning need not begin its stem. So every word is also kept as it was
// written: in `words` to be completed, and in `spellings` to be found by its stem and marked.
export const SEARCH_SCHEMA = `
  CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5 (decision, title, rest, report, tokenize = 'porter ascii', content = '', contentless_delete = 1);
  CREATE TABLE IF NOT EXISTS words (word TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE VIRTUAL TABLE IF NOT EXISTS spellings USING fts5 (word, tokenize = 'porter ascii', detail = none, columnsize = 0);
  CREATE TRIGGER IF NOT EXISTS spell AFTER INSERT ON words BEGIN INSERT INTO spellings VALUES (new.word); END;
`;

/**
 * A decision's statement weighs most, since it settles what the loops and notes on its subject only mention. An event's
 * text is a `report`. It weighs least, since events are many and mostly repeat what they gave rise to.
 */
const COLUMN_WEIGHTS = '3, 2, 1, 0.3';
const COLUMN_WEIGHTS_FOR_CHOICE = '8, 2, 1, 0.3';
const COMPLETION_WEIGHT = 0.5;
const MOST_COMPLETIONS = 40;
const LONGEST_WORD = 64;

const onShelf = (shelf: string) =>
  `(${shelf} IS NULL OR +search.rowid IN (SELECT row FROM records WHERE shelf = ${shelf}))`;
const withBodies = (best: string) =>
  `SELECT row, body, tier, score FROM (${best}) JOIN records USING (row) ORDER BY tier, score, row DESC`;

// Each of these takes what to find, a limit, and a shelf or null.
const BY_ID = withBodies(`
  SELECT DISTINCT row, 0 AS tier, 0 AS score
  FROM json_each(?1) AS start CROSS JOIN records ON records.id >= start.value AND records.id < start.value || 'g'
  WHERE kind != 'session' AND (?3 IS NULL OR shelf = ?3) ORDER BY row DESC LIMIT ?2`);

const WITH_EVERY_WORD = withBodies(`
  SELECT rowid AS row, 1 AS tier, bm25(search, ${COLUMN_WEIGHTS}) AS score FROM search
  WHERE search MATCH ?1 AND ${onShelf('?3')} ORDER BY score, row DESC LIMIT ?2`);

/**
 * BM25 is a sum over the words, so asking for each in turn gives the same score, and also counts those that a record
 * holds. The first `?4` parts are the terms, and the rest their completions. Records with `?5` of them come first.
 * SQLite computes BM25 only beside a MATCH, which is why `hits` is materialized.
 */
const withSomeWords = (weights: string) =>
  withBodies(`
  WITH hits AS MATERIALIZED (
    SELECT search.rowid AS row, bm25(search, ${weights}) * iif(part.key < ?4, 1, ${COMPLETION_WEIGHT}) AS score
    FROM json_each(?1) AS part CROSS JOIN search ON search MATCH part.value WHERE ${onShelf('?3')}
  )
  SELECT row, iif(count(*) = ?5, 2, 3) AS tier, sum(score) AS score FROM hits
  GROUP BY row ORDER BY tier, score, row DESC LIMIT ?2`);

type Row = Omit<Match, 'record'> & { row: number; body: string };

/** Quoted, a word is never syntax. */
const phrase = (word: string) => `"${word.replaceAll('"', '""')}"`;

/** The full-text part of a memory's index. Its rows are those of the table `records`. */
export class TextSearch {
  private readonly unsaved = new Set<string>();

  constructor(private readonly sqlite: Sqlite) {}

  put(row: number, record: MemoryRecord, replaces: boolean): void {
    const texts = textsOf(record).map(indexable);
    if (texts.length === 0) return;
    const [title = '', ...rest] = texts;
    const titles = record.kind === 'decision' ? [title, ''] : ['', title];
    const whole = texts.join(' ');
    this.sqlite.run(
      `${replaces ? 'REPLACE' : 'INSERT'} INTO search (rowid, decision, title, rest, report) VALUES (?, ?, ?, ?, ?)`,
      row,
      ...(record.kind === 'agent_event' ? ['', '', '', whole] : [...titles, rest.join(' '), '']),
    );
    for (const word of whole.toLowerCase().match(/[a-z0-9\x80-\uffff]+/g) ?? [])
      if (word.length <= LONGEST_WORD) this.unsaved.add(word);
  }

  /** Ends a batch of `put`, in the same transaction. */
  saveWords(): void {
    const words = JSON.stringify([...this.unsaved]);
    this.unsaved.clear();
    this.sqlite.run('INSERT OR IGNORE INTO words SELECT value FROM json_each(?)', words);
  }

  interpret(text: string): Query {
    const { ids, words, subjects } = parseQuery(text);
    const terms: Term[] = [];
    for (const word of subjects)
      if (!terms.some(({ inflections }) => inflections.includes(word))) terms.push(this.termOf(word));
    return { ids, words, terms };
  }

  rank({ ids, words, terms }: Query, limit: number, shelf?: Shelf): Match[] {
    if (terms.length === 0) return [];
    // A record that has the word itself is left out of its completions, so that no term counts twice.
    const completed = terms.flatMap(({ word, completions }) => {
      const stems = completions.map(([first = '']) => phrase(first));
      return stems.length > 0 ? `(${stems.join(' OR ')}) NOT ${phrase(word)}` : [];
    });
    const parts = JSON.stringify([...terms.map(({ word }) => phrase(word)), ...completed]);
    const found = new Map<number, Row>();
    // Each asks more of SQLite than the one before, so it is asked only while there is room.
    const take = (sql: string, sought: string, ...more: number[]) => {
      if (found.size >= limit) return;
      for (const hit of this.sqlite.rows<Row>(sql, sought, limit, shelf ?? null, ...more))
        if (!found.has(hit.row)) found.set(hit.row, hit);
    };
    if (ids.length > 0) take(BY_ID, JSON.stringify(ids));
    take(WITH_EVERY_WORD, words.map(phrase).join(' '));
    // Every keyword is meant, while a sentence has words that its answer need not have.
    const keywords = words.some((word) => FILLERS.has(word)) ? 0 : terms.length;
    const weights = asksAboutChoice(words) ? COLUMN_WEIGHTS_FOR_CHOICE : COLUMN_WEIGHTS;
    take(withSomeWords(weights), parts, terms.length, keywords);
    return [...found.values()]
      .slice(0, limit)
      .map(({ body, tier, score }) => ({ record: JSON.parse(body) as MemoryRecord, tier, score }));
  }

  private termOf(word: string): Term {
    const term: Term = { word, inflections: this.inflectionsOf(word), completions: [] };
    const known = new Set(term.inflections);
    const shortest = `SELECT word FROM words WHERE word > ?1 AND word < ?1 || char(0x10ffff)
      ORDER BY length(word), word LIMIT ${MOST_COMPLETIONS}`;
    const longer = mayBePrefix(word) ? this.wordsFrom(shortest, word) : [];
    for (const other of [...longer, ...irregularForms(term.inflections), ...this.asTwoWords(word)]) {
      if (known.has(other)) continue;
      const inflections = this.inflectionsOf(other);
      for (const each of inflections) known.add(each);
      term.completions.push(inflections);
    }
    return term;
  }

  private asTwoWords(word: string): string[] {
    if (!/^[a-z]+$/.test(word) || word.length > LONGEST_WORD) return [];
    const written = `SELECT value AS word FROM json_each(?)
      WHERE EXISTS (SELECT 1 FROM search WHERE search MATCH '"' || replace(value, '-', ' ') || '"')`;
    const splits = JSON.stringify(splitsOf(word).map((parts) => parts.join('-')));
    return this.wordsFrom(written, splits).map((split) => split.replace('-', ' '));
  }

  /** A run of characters in a script without spaces has no other form. */
  private inflectionsOf(word: string): string[] {
    if (word.includes(' ')) return [word];
    return [...new Set([word, ...this.wordsFrom('SELECT word FROM spellings(?)', phrase(word))])];
  }

  private wordsFrom(select: string, value: string): string[] {
    const sql = `SELECT group_concat(word, ' ') AS words FROM (${select})`;
    return this.sqlite.rows<{ words: string | null }>(sql, value)[0]?.words?.split(' ') ?? [];
  }
}
