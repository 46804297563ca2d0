import { copyFileSync, existsSync, linkSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '#domain/errors';
import { slug } from '#domain/ids';
import { type Receipt, receiptIdOf } from '#domain/receipts/receipt';
import { makeFolder, namesIn } from '../files/atomic';
import { hashFile } from '../files/hash';
import { malformed, readStore, writeStore } from '../files/json-store';

export interface CheckLogs {
  name: string;
  stdout: string;
  stderr: string;
}

/** Receipts, each in a folder with the full logs of its checks. */
export class ReceiptStore {
  constructor(private readonly folder: string) {}

  folderOf(receiptId: string): string {
    return join(this.folder, slug(receiptId));
  }

  pathOf(receiptId: string): string {
    return join(this.folderOf(receiptId), 'receipt.json');
  }

  ids(): string[] {
    return namesIn(this.folder).filter((name) => name.startsWith('rcp_'));
  }

  /** Refuses a receipt that has been altered. */
  find(receiptId: string): Receipt | undefined {
    const path = this.pathOf(receiptId);
    if (!existsSync(path)) return undefined;
    const receipt = readStore(path, 1) as unknown as Receipt;
    if (receiptIdOf(receipt) !== receiptId) throw malformed(path, 'its content does not match its id');
    return receipt;
  }

  logsOf(receiptId: string): string[] {
    const folder = this.folderOf(receiptId);
    return namesIn(folder)
      .filter((name) => /\.std(out|err)\.log$/.test(name))
      .map((name) => join(folder, name));
  }

  logOf(receiptId: string, check: string, stream: 'stdout' | 'stderr'): string {
    return join(this.folderOf(receiptId), `${slug(check)}.${stream}.log`);
  }

  /** The first log of a required check that is missing, or no longer has the receipt's hash. */
  async spoiltLogOf({ id, checks }: Receipt): Promise<string | undefined> {
    for (const check of checks.filter(({ required }) => required)) {
      for (const stream of ['stdout', 'stderr'] as const) {
        const path = this.logOf(id, check.name, stream);
        if ((await hashFile(path).catch(() => undefined)) !== check[`${stream}_sha256`]) return path;
      }
    }
    return undefined;
  }

  save(receipt: Receipt, logs: readonly CheckLogs[]): void {
    const folder = this.folderOf(receipt.id);
    makeFolder(folder);
    for (const log of logs) {
      for (const stream of ['stdout', 'stderr'] as const) {
        try {
          // A link costs nothing however large the log is.
          linkSync(log[stream], this.logOf(receipt.id, log.name, stream));
        } catch (error) {
          if (hasCode(error, 'EXDEV', 'EPERM', 'ENOTSUP'))
            copyFileSync(log[stream], this.logOf(receipt.id, log.name, stream));
          else if (!hasCode(error, 'EEXIST')) throw error;
        }
      }
    }
    writeStore(this.pathOf(receipt.id), receipt);
  }
}
