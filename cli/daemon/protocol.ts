import type { ChildProcess } from 'node:child_process';
import { textAt } from '#domain/json';

/** What `down --now` sends to `up`. Node keeps SIGUSR1 for its debugger. */
export const STOP_NOW_SIGNAL = 'SIGUSR2';
export const STOP_NOW_REASON = 'stopped by `foundry down --now`';

/** What a process tells the one that started it. */
export type StartReport = { status: 'ready' | 'already_running' } | { status: 'failed'; message: string };

export function reportToParent(report: StartReport): Promise<void> {
  return new Promise((resolve) => (process.connected ? process.send?.(report, () => resolve()) : resolve()));
}

/** Waits for a child's report. A failure, or an exit without a report, is thrown. */
export function startReportOf(child: ChildProcess, name: string): Promise<'ready' | 'already_running'> {
  return new Promise((resolve, reject) => {
    child.once('message', (report) => {
      const status = textAt(report, 'status');
      if (status === 'ready' || status === 'already_running') resolve(status);
      else reject(new Error(textAt(report, 'message')));
    });
    child
      .once('error', reject)
      .once('disconnect', () => reject(new Error(`${name} ended before it was ready`)));
  });
}
