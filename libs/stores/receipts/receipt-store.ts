import { linkSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '#domain/errors';
import { slug } from '#domain/ids';
import type { Receipt } from '#domain/receipts/receipt';
import { makeFolder } from '../files/atomic';
import { writeStore } from '../files/json-store';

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
    writeStore(join(folder, 'receipt.json'), receipt);
  }
}
