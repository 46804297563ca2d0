import { statSync } from 'node:fs';
import type { Query } from '#domain/memory/query';
import type { JournalEntry, MemoryRecord, RecordKind, RecordOf } from '#domain/memory/records';
import { likenessOf, type Shelf, type Shelves, shelfOf } from '#domain/memory/shelves';
import type { Match, MemoryView } from '#domain/memory/view';
import { Sqlite, type SqlValue } from '../sqlite';
import { SEARCH_SCHEMA, TextSearch } from './text-search';

// No write-ahead log, since that needs memory shared by all readers and the home may be on a network volume.
const SCHEMA = `
  PRAGMA journal_mode = TRUNCATE;
  PRAGMA synchronous = NORMAL;
  CREATE TABLE IF NOT EXISTS progress (one INTEGER PRIMARY KEY, offset INTEGER, seal TEXT, seq INTEGER);
  CREATE TABLE IF NOT EXISTS causes (cause TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS records (row INTEGER PRIMARY KEY, id TEXT UNIQUE, kind TEXT, shelf TEXT, place INTEGER, likeness TEXT, body TEXT);
  CREATE TABLE IF NOT EXISTS totals (shelf TEXT PRIMARY KEY, total INTEGER) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS by_shelf ON records (shelf, place) WHERE shelf IS NOT NULL;
  CREATE INDEX IF NOT EXISTS by_likeness ON records (likeness) WHERE likeness IS NOT NULL;
  ${SEARCH_SCHEMA}
`;

const MOST_ON_A_PAGE = 5000;

export interface Progress {
  /** How much of the journal it holds. */
  offset: number;
  seal: string;
  seq: number;
}

const identityOf = (path: string) => statSync(path, { throwIfNoEntry: false, bigint: true })?.ino;

/** What a project's journal comes to, for looking up and searching. It is used only under the project's lock. */
export class MemoryIndex implements MemoryView {
  private readonly sqlite: Sqlite;
  private readonly text: TextSearch;
  private readonly identity: bigint | undefined;

  constructor(
    readonly key: string,
    private readonly path: string,
  ) {
    this.sqlite = new Sqlite(path);
    this.text = new TextSearch(this.sqlite);
    this.identity = identityOf(path);
    try {
      this.sqlite.exec(SCHEMA);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get wasReplaced(): boolean {
    return identityOf(this.path) !== this.identity;
  }

  close(): void {
    this.sqlite.close();
  }

  progress(): Progress {
    return (
      this.sqlite.rows<Progress>('SELECT offset, seal, seq FROM progress')[0] ?? {
        offset: 0,
        seal: '',
        seq: 0,
      }
    );
  }

  apply(entries: readonly JournalEntry[], { offset, seal, seq }: Progress): void {
    this.sqlite.transaction(() => {
      const totals = new Map<string, number>();
      for (const { cause, records } of entries) {
        if (cause !== undefined)
          this.sqlite.run('INSERT OR IGNORE INTO causes VALUES (?)', JSON.stringify(cause));
        for (const record of records) this.put(record, totals);
      }
      this.text.saveWords();
      for (const [shelf, change] of totals)
        this.sqlite.run(
          'INSERT INTO totals VALUES (?, ?) ON CONFLICT DO UPDATE SET total = total + excluded.total',
          shelf,
          change,
        );
      this.sqlite.run('REPLACE INTO progress VALUES (1, ?, ?, ?)', offset, seal, seq);
    });
  }

  hasCause(cause: string): boolean {
    return this.sqlite.rows('SELECT 1 FROM causes WHERE cause = ?', JSON.stringify(cause)).length > 0;
  }

  get<Kind extends RecordKind>(kind: Kind, id: string): RecordOf<Kind> | undefined {
    if (!/^[\w-]+$/.test(id)) return undefined;
    return this.bodies<RecordOf<Kind>>('SELECT body FROM records WHERE id = ? AND kind = ?', id, kind)[0];
  }

  all<Kind extends RecordKind>(kind: Kind): RecordOf<Kind>[] {
    return this.bodies('SELECT body FROM records WHERE kind = ? ORDER BY row', kind);
  }

  page<Kind extends RecordKind>(kind: Kind, skip: number, bytes: number): RecordOf<Kind>[] {
    return this.bodies(
      `SELECT body FROM (
         SELECT row, body, sum(octet_length(body)) OVER (ORDER BY row) - octet_length(body) AS before
         FROM (SELECT row, body FROM records WHERE kind = ? ORDER BY row LIMIT ${MOST_ON_A_PAGE} OFFSET ?)
       ) WHERE before < ? ORDER BY row`,
      kind,
      skip,
      bytes,
    );
  }

  alike<Kind extends RecordKind>(kind: Kind, likeness: string): RecordOf<Kind>[] {
    return this.bodies(
      'SELECT body FROM records WHERE likeness = ? AND kind = ? ORDER BY row',
      likeness,
      kind,
    );
  }

  shelf<Name extends Shelf>(name: Name, first: 'oldest' | 'newest', limit = -1): Shelves[Name][] {
    const order = first === 'oldest' ? 'place, row' : 'place DESC, row DESC';
    // The addon takes longer to hand over a row than SQLite takes to find it.
    const [joined] = this.sqlite.rows<{ bodies: string | null }>(
      `SELECT group_concat(body) AS bodies FROM (SELECT body FROM records WHERE shelf = ? ORDER BY ${order} LIMIT ?)`,
      name,
      limit,
    );
    return JSON.parse(`[${joined?.bodies ?? ''}]`) as Shelves[Name][];
  }

  count(name: Shelf): number {
    return (
      this.sqlite.rows<{ total: number }>('SELECT total FROM totals WHERE shelf = ?', name)[0]?.total ?? 0
    );
  }

  interpret(text: string): Query {
    return this.text.interpret(text);
  }

  search(query: Query, limit: number, shelf?: Shelf): Match[] {
    return this.text.rank(query, limit, shelf);
  }

  private bodies<Record>(sql: string, ...values: SqlValue[]): Record[] {
    return this.sqlite.rows<{ body: string }>(sql, ...values).map(({ body }) => JSON.parse(body) as Record);
  }

  private put(record: MemoryRecord, totals: Map<string, number>): void {
    const { sqlite } = this;
    const { shelf = null, place = null } = shelfOf(record) ?? {};
    const [known] = sqlite.rows<{ row: number; shelf: string | null }>(
      'SELECT row, shelf FROM records WHERE id = ?',
      record.id,
    );
    for (const [name, change] of [
      [known?.shelf, -1],
      [shelf, 1],
    ] as const)
      if (name) totals.set(name, (totals.get(name) ?? 0) + change);
    const columns = [
      record.id,
      record.kind,
      shelf,
      place,
      likenessOf(record) ?? null,
      JSON.stringify(record),
    ];
    const row = sqlite.run(
      'REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)',
      known?.row ?? null,
      ...columns,
    );
    this.text.put(row, record, known !== undefined);
  }
}
