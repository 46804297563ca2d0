import { join } from 'node:path';
import { checkFormatVersion } from '#domain/documents/format-version';
import { listAt, numberAt, textAt } from '#domain/json';
import { checkPlace, LEDGER_FILE, type LedgerRecord, parseRecord } from '#domain/scoped/workflow/records';
import { createReadable } from '../connect/project-files';
import { replaceFile } from '../files/atomic';
import { formatStore, malformed, parseStore } from '../files/json-store';
import { existsWithoutLinks, readPlainFile } from './plain-files';

const MOST_LEDGER_BYTES = 64 * 1024 * 1024;

/** The ledger, validated whole. `stored` and `storedRecords` are as written, so that an append changes no earlier record. */
export function readLedger(root: string) {
  const exists = existsWithoutLinks(root, LEDGER_FILE);
  const stored = parseStore(
    LEDGER_FILE,
    exists ? readPlainFile(root, LEDGER_FILE, MOST_LEDGER_BYTES) : undefined,
    1,
  );
  checkFormatVersion(LEDGER_FILE, numberAt(stored, 'schema_version'), 1);
  if (exists && !Array.isArray(stored.records)) throw malformed(LEDGER_FILE, '"records" is not a list');
  const storedRecords = listAt(stored, 'records');
  const records = new Map<string, LedgerRecord>();
  for (const [index, value] of storedRecords.entries()) {
    const source = `${LEDGER_FILE}, records[${index}]`;
    const record = parseRecord(source, value);
    checkPlace(source, record, records);
    records.set(record.id, record);
  }
  return { project_id: textAt(stored, 'project_id'), records: [...records.values()], stored, storedRecords };
}

export function writeLedger(root: string, ledger: object): void {
  (existsWithoutLinks(root, LEDGER_FILE) ? replaceFile : createReadable)(
    join(root, LEDGER_FILE),
    formatStore(ledger),
  );
}
