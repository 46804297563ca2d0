import { newReceipt, type Receipt, type ReceiptSubject } from '#domain/receipts/receipt';
import { timestamp } from '#domain/time';
import { hashFile } from '#stores/files/hash';
import type { CheckLogs } from '#stores/receipts/receipt-store';
import type { FinishedCheck } from './run-check';

/** The receipt store, or whatever hands a receipt to another home's. The logs may go once it has returned. */
export interface ReceiptSink {
  save(receipt: Receipt, logs: readonly CheckLogs[]): unknown;
}

const attemptOf = async ({ result, logs }: FinishedCheck) => ({
  exit_code: result.exit_code,
  stdout_sha256: await hashFile(logs.stdout),
  stderr_sha256: await hashFile(logs.stderr),
});

const logsOf = ({ logs, failed = [] }: FinishedCheck): CheckLogs[] => [
  logs,
  ...failed.map((attempt, index) => ({ ...attempt.logs, name: `${logs.name} attempt ${index + 1}` })),
];

/** `checkpoint` may throw to call it off at the last moment, since large logs take a while to hash. */
export async function writeReceipt(
  receipts: ReceiptSink,
  subject: ReceiptSubject,
  runs: readonly FinishedCheck[],
  checkpoint: () => void = () => {},
): Promise<Receipt> {
  const checks = await Promise.all(
    runs.map(async (run) => {
      const { name, command, required, passed } = run.result;
      const failed_attempts = run.failed && (await Promise.all(run.failed.map(attemptOf)));
      return { name, command, required, passed, ...(await attemptOf(run)), failed_attempts };
    }),
  );
  checkpoint();
  const receipt = newReceipt({ ...subject, created_at: timestamp(Date.now()), checks });
  await receipts.save(receipt, runs.flatMap(logsOf));
  return receipt;
}
