import { existsSync, linkSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '#domain/errors';
import { slug } from '#domain/ids';
import { type Receipt, receiptIdOf } from '#domain/receipts/receipt';
import { makeFolder, namesIn } from '../files/atomic';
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

  save(receipt: Receipt, logs: readonly CheckLogs[]): void {
    const folder = this.folderOf(receipt.id);
    makeFolder(folder);
    for (const log of logs) {
      for (const stream of ['stdout', 'stderr'] as const) {
        try {
          // A link costs nothing however large the log is.
          linkSync(log[stream], join(folder, `${slug(log.name)}.${stream}.log`));
        } catch (error) {
          if (!hasCode(error, 'EEXIST')) throw error;
        }
      }
    }
    writeStore(this.pathOf(receipt.id), receipt);
  }
}
