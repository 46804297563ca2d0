import { newReceipt, type Receipt, type ReceiptSubject } from '#domain/receipts/receipt';
import { timestamp } from '#domain/time';
import { hashFile } from '#stores/files/hash';
import type { CheckLogs } from '#stores/receipts/receipt-store';
import type { FinishedCheck } from './run-check';

/** The receipt store, or whatever hands a receipt to another home's. The logs may go once it has returned. */
export interface ReceiptSink {
  save(receipt: Receipt, logs: readonly CheckLogs[]): unknown;
}

/** `checkpoint` may throw to call it off at the last moment, since large logs take a while to hash. */
export async function writeReceipt(
  receipts: ReceiptSink,
  subject: ReceiptSubject,
  runs: readonly FinishedCheck[],
  checkpoint: () => void = () => {},
): Promise<Receipt> {
  const checks = await Promise.all(
    runs.map(async ({ result: { name, command, required, passed, exit_code }, logs }) => ({
      name,
      command,
      required,
      passed,
      exit_code,
      stdout_sha256: await hashFile(logs.stdout),
      stderr_sha256: await hashFile(logs.stderr),
    })),
  );
  checkpoint();
  const receipt = newReceipt({ ...subject, created_at: timestamp(Date.now()), checks });
  await receipts.save(
    receipt,
    runs.map(({ logs }) => logs),
  );
  return receipt;
}
