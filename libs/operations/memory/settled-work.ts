import { messageOf } from '#domain/errors';
import { withoutSecrets } from '#domain/memory/redaction';
import {
  type Clean,
  gapsOf,
  passClaimOn,
  recordDefect,
  recordLanding,
  recordUndoing,
  resolvingRefs,
} from '#domain/memory/settled-work';
import { withoutDue } from '#domain/work-items/memory-due';
import type { WorkItem } from '#domain/work-items/work-item';
import { Git } from '#host/git/git';
import type { Context } from '../context';
import { attest, keyAt } from './evidence';

export const cleanerOf =
  ({ redact }: Context): Clean =>
  (text) =>
    withoutSecrets(redact(text));

/** Writes what a settled item owes its project's memory. Repeating it writes nothing. */
export async function writeDue(context: Context, item: WorkItem): Promise<void> {
  const { memory, ledger, logger } = context;
  const { defect, landing, undone, claim } = item.memory_due ?? {};
  const [key, clean] = [keyAt(context, item.project, item.submitted_at), cleanerOf(context)];
  if (defect)
    await memory.changeOnce(key, { action: 'task_defect', cause: `defect:${item.id}` }, (draft) =>
      recordDefect(draft, item, defect, clean),
    );
  if (landing) {
    const facts = {
      tree: gapsOf(item).length > 0 ? await landedTree(context, item) : undefined,
      attested: await attest(context, resolvingRefs(item), key),
    };
    await memory.changeOnce(key, { action: 'task_landed', cause: `landed:${item.id}` }, (draft) => {
      const refusal = recordLanding(draft, item, facts, clean);
      if (refusal) logger.warn({ item: item.id }, `${item.memory_loop} stays open: ${refusal}`);
    });
  }
  if (undone)
    await memory.change(key, { action: 'task_undone' }, (draft) => recordUndoing(draft, item, clean));
  if (claim && memory.has(key))
    await memory.change(key, { action: 'task_ended' }, (draft) =>
      passClaimOn(
        draft,
        item,
        ledger.read((view) => view.unfinished()),
      ),
    );
}

async function landedTree({ registry, receipts }: Context, item: WorkItem): Promise<string | undefined> {
  const { landed_commit, receipt } = item.disposition ?? {};
  const path = registry.list().find(({ name }) => name === item.project)?.path;
  const tree =
    path &&
    (await new Git(path).ask(['rev-parse', '--verify', `${landed_commit}^{tree}`]).catch(() => undefined));
  return tree || (receipt && receipts.find(receipt)?.tree);
}

/** Writes what the ledger says that an item owes, and then strikes it off. */
export async function rememberItem(context: Context, id: string): Promise<void> {
  const item = context.ledger.read((ledger) => ledger.get(id));
  const due = item?.memory_due;
  if (!due) return;
  await writeDue(context, item);
  await context.ledger.update((ledger) => {
    const current = ledger.get(id);
    if (current?.memory_due) ledger.apply({ item: withoutDue(current, due), events: [] });
  });
}

/** For whoever has just settled items. The scheduler makes good what fails here, so nothing is thrown. */
export async function rememberSoon(context: Context, items: readonly Pick<WorkItem, 'id'>[]): Promise<void> {
  for (const { id } of items)
    await rememberItem(context, id).catch((error: unknown) =>
      context.logger.warn({ item: id }, `memory will be written later: ${messageOf(error)}`),
    );
}
