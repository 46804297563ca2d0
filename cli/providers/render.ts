import { isUncertain, type ProviderTask } from '#domain/providers/task';
import { describeSpend } from '#domain/spend/describe';
import type { describeAdapters } from '#operations/providers/adapters';
import { ago } from '../output/format';
import { fields, recordTable, table } from '../output/table';
import { plain } from '../output/terminal';

export const adapterTable = (adapters: ReturnType<typeof describeAdapters>) =>
  table(
    adapters.map(({ name, kind, installed, billing_modes, capabilities }) => [
      name,
      kind,
      installed ? 'yes' : 'no',
      billing_modes.join(', '),
      capabilities.join(', '),
    ]),
    ['ADAPTER', 'KIND', 'INSTALLED', 'BILLING', 'CAPABILITIES'],
  );

export const taskTable = (tasks: readonly ProviderTask[]) =>
  recordTable(
    tasks.map((task) => ({
      TASK: task.id,
      ADAPTER: task.request.adapter,
      ROLE: task.role,
      STATUS: task.status,
      STARTED: ago(task.created_at),
    })),
  );

export function describeTask(task: ProviderTask, log: string): string {
  const { id, status, stop_confirmed, error, spend, output, ended_at } = task;
  const facts = fields({
    Task: id,
    Status: status === 'canceled' && stop_confirmed ? 'canceled, and nothing of it runs' : status,
    Cause: error,
    Used: spend && describeSpend(spend),
    Log: ended_at && log,
    Next:
      isUncertain(task) &&
      `its outcome is uncertain; look at its work, and run \`foundry provider reconcile ${id}\``,
  });
  if (output === undefined) return facts;
  return `${plain(typeof output === 'string' ? output : JSON.stringify(output, null, 2)).trimEnd()}\n\n${facts}`;
}
