import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { invalid } from '#domain/errors';
import { isObject } from '#domain/json';
import { projectPath } from '#domain/scoped/paths';
import {
  checkPlace,
  inputPathsOf,
  LEDGER_FILE,
  type LedgerRecord,
  parseRecord,
} from '#domain/scoped/workflow/records';
import { type Standing, standingsOf } from '#domain/scoped/workflow/standing';
import { timestamp } from '#domain/time';
import { hashFile } from '#stores/files/hash';
import { cannotSave, persisting } from '#stores/files/json-store';
import { existsWithoutLinks } from '#stores/scoped/plain-files';
import { readLedger, writeLedger } from '#stores/scoped/workflow-ledger';
import { requireWorkspace, withGuard } from '#stores/scoped/workspace';

async function hashOfInput(root: string, path: string): Promise<string> {
  if (!existsWithoutLinks(root, path) || !statSync(join(root, path)).isFile())
    throw invalid(`the input ${path} is no file of the project; create it, or correct the path`);
  return hashFile(join(root, path));
}

/** Every record, with whether it still holds. */
export async function workflowContext(
  root: string,
): Promise<{ project_id: string | null; records: Standing[] }> {
  requireWorkspace(root);
  const { project_id = null, records } = readLedger(root);
  const hashes = new Map<string, string | undefined>();
  for (const input of records.flatMap(({ inputs = [] }) => inputs))
    if (typeof input !== 'string' && !hashes.has(input.path))
      hashes.set(
        input.path,
        await hashOfInput(root, projectPath('the input', input.path)).catch(() => undefined),
      );
  return { project_id, records: standingsOf(records, (path) => hashes.get(path), Date.now()) };
}

/** Appends a record, with the hashes that its inputs have now. With `kind`, it must be of that kind, and need not say so. */
export async function appendRecord(
  root: string,
  value: unknown,
  kind?: LedgerRecord['kind'],
): Promise<LedgerRecord> {
  requireWorkspace(root);
  const given = parseRecord('the record', isObject(value) ? { kind, ...value } : value);
  if (kind !== undefined && given.kind !== kind)
    throw invalid(
      `the record is of the kind ${given.kind}, not ${kind}; use \`foundry work workflow record\``,
    );
  return persisting(cannotSave(LEDGER_FILE), () =>
    withGuard(root, async () => {
      const ledger = readLedger(root);
      const earlier = new Map(ledger.records.map((record) => [record.id, record]));
      checkPlace('the record', given, earlier);
      const inputs = [];
      for (const path of inputPathsOf(given, new Set(earlier.keys())))
        inputs.push({ path, sha256: await hashOfInput(root, path) });
      const record = { ...given, inputs, recorded_at: timestamp(Date.now()) };
      writeLedger(root, {
        schema_version: 1,
        project_id: randomUUID(),
        ...ledger.stored,
        records: [...ledger.storedRecords, record],
      });
      return record;
    }),
  );
}
