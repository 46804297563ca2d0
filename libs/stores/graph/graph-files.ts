import { join } from 'node:path';
import { checkFormatVersion } from '#domain/documents/format-version';
import { precondition } from '#domain/errors';
import {
  type EdgeRow,
  type EntityRow,
  edgeKey,
  type Fact,
  relationFile,
  reportFile,
} from '#domain/graph/rows';
import { type GraphSchema, SCHEMA_FILE } from '#domain/graph/schema';
import { isObject, numberAt, textAt, tryParseJson } from '#domain/json';
import { compareText } from '#domain/text';
import { readIfPresent } from '../files/atomic';
import { changeFiles, type FileChanges, undoUnfinished } from '../files/file-set';
import { malformed, parseStore } from '../files/json-store';
import { readLines } from '../files/lines';
import { withLock } from '../files/lock';
import { flowFolder } from '../flows/flow-state';

const stagingOf = (root: string) => join(flowFolder(root), 'staging');

/** Readers take it too, so that none sees half of a change. */
export const withGraphLock = <T>(root: string, action: () => T) =>
  withLock(join(flowFolder(root), 'graph.lock'), () => {
    undoUnfinished(root, stagingOf(root));
    return action();
  });

export function readSchema(root: string): GraphSchema {
  const bytes = readIfPresent(join(root, SCHEMA_FILE));
  if (!bytes) throw precondition(`${SCHEMA_FILE} is missing; run \`foundry graph accept\` to write it`);
  const schema = parseStore(SCHEMA_FILE, bytes, Number.POSITIVE_INFINITY);
  checkFormatVersion(SCHEMA_FILE, numberAt(schema, 'format'), 1);
  if (!isObject(schema.entities) || !isObject(schema.edges))
    throw malformed(SCHEMA_FILE, 'it lacks "entities" or "edges"');
  return schema as unknown as GraphSchema;
}

function* rowsIn<Row>(root: string, path: string, isRow: (value: unknown) => boolean): Generator<Row> {
  let number = 0;
  for (const { text } of readLines(join(root, path), 0, { unterminated: true })) {
    number++;
    if (text.trim() === '') continue;
    const row = tryParseJson(text.trim());
    if (!isRow(row)) throw malformed(path, `line ${number} is no row`);
    yield row as Row;
  }
}

const withTexts =
  (...keys: string[]) =>
  (row: unknown) =>
    keys.every((key) => textAt(row, key) !== undefined);
export const entityRows = (root: string, type: string) =>
  rowsIn<EntityRow>(root, relationFile(type), withTexts('name', 'value'));
export const edgeRows = (root: string, type: string) =>
  rowsIn<EdgeRow>(root, relationFile(type), withTexts('from_type', 'from_name', 'to_type', 'to_name'));

const sortedKeys = (row: object) => JSON.stringify(row, Object.keys(row).sort());

/** Rows that are being changed. Each file is read when it is first asked for, and none is written before `save`. */
export class GraphDraft {
  private readonly tables = new Map<string, Map<string, unknown> | undefined>();

  constructor(private readonly root: string) {}

  entities(type: string): Map<string, EntityRow> {
    return this.table(
      relationFile(type),
      () => entityRows(this.root, type),
      ({ name }) => name,
    );
  }

  edges(type: string): Map<string, EdgeRow> {
    return this.table(relationFile(type), () => edgeRows(this.root, type), edgeKey);
  }

  /** The keys of the facts that an extractor last reported, each as a list of its parts. */
  reported(extractor: string): Map<string, string[]> {
    const path = reportFile(extractor);
    return this.table(
      path,
      () => rowsIn<string[]>(this.root, path, Array.isArray),
      (parts) => parts.join('\t'),
    );
  }

  put(fact: Fact): void {
    if ('entity' in fact) this.entities(fact.type).set(fact.entity.name, fact.entity);
    else this.edges(fact.type).set(edgeKey(fact.edge), fact.edge);
  }

  removeFile(path: string): void {
    this.tables.set(path, undefined);
  }

  /** Writes the rows that differ, together with `others`, or else nothing. */
  save(others: FileChanges = {}): void {
    const changes = { ...others };
    for (const [path, rows] of this.tables) {
      const lines =
        rows &&
        [...rows]
          .sort(([a], [b]) => compareText(a, b))
          .map(([, row]) => `${Array.isArray(row) ? JSON.stringify(row) : sortedKeys(row as object)}\n`);
      const [text, before] = [lines?.join(''), readIfPresent(join(this.root, path))?.toString()];
      if (text !== before && !(text === '' && before === undefined)) changes[path] = text;
    }
    changeFiles(this.root, stagingOf(this.root), changes);
  }

  private table<Row>(path: string, read: () => Iterable<Row>, keyOf: (row: Row) => string): Map<string, Row> {
    if (!this.tables.get(path)) {
      const rows = new Map<string, Row>();
      for (const row of read()) rows.set(keyOf(row), row);
      this.tables.set(path, rows);
    }
    return this.tables.get(path) as Map<string, Row>;
  }
}
