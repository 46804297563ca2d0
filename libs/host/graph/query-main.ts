// Runs one query in a process of its own, since nothing else can stop SQLite in the middle of one.
import { readFileSync } from 'node:fs';
import Database from 'libsql';
import { messageOf } from '#domain/errors';
import type { QueryRequest } from './query';

const { cache, tables, sql, mostRows } = JSON.parse(readFileSync(0, 'utf8')) as QueryRequest;
try {
  const database = new Database(':memory:');
  database.exec('PRAGMA hard_heap_limit = 400000000; PRAGMA busy_timeout = 5000');
  database.prepare('ATTACH ? AS cache').run([cache]);
  // The query meets only copies of what it may read.
  for (const { name, filter } of tables)
    database.exec(`CREATE TABLE main.${name} AS SELECT * FROM cache.${name} WHERE ${filter}`);
  database.exec('DETACH cache; PRAGMA query_only = ON');
  const statement = database.prepare(
    `SELECT * FROM (\n${sql.replace(/[\s;]+$/, '')}\n) LIMIT ${mostRows + 1}`,
  );
  const rows = statement.raw(true).all([]);
  const answer = JSON.stringify({
    headers: statement.columns().map(({ name }) => name),
    rows: rows.slice(0, mostRows),
    truncated: rows.length > mostRows,
  });
  process.stdout.write(
    answer.length > 4_000_000 ? JSON.stringify({ error: 'its answer is over 4 MB' }) : answer,
  );
} catch (error) {
  process.stdout.write(JSON.stringify({ error: messageOf(error) }));
}
