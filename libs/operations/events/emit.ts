import { FoundryError, invalid } from '#domain/errors';
import { type Emission, rootEventFrom } from '#domain/events/emission';
import { type FoundryEvent, SYSTEM_PROJECT } from '#domain/events/event';
import { canonicalJson } from '#domain/json';
import { findProject } from '#domain/registry/project';
import { admit, isFleetWide, isWorkflowRoot } from '#domain/work-items/admission';
import type { ItemChange } from '#domain/work-items/lifecycle';
import { rootOf, type WorkItem } from '#domain/work-items/work-item';
import type { LedgerDraft } from '#stores/work-items/ledger-state';
import { projectProviderName } from '../agents/providers';
import type { Context } from '../context';

export interface Emitted {
  event: FoundryEvent;
  item?: WorkItem;
  /** The idempotency key had been used, and nothing was done this time. */
  duplicate: boolean;
}

const keyReused = (earlier: string) =>
  new FoundryError(
    'ALREADY_EXISTS',
    `this idempotency key was used for another request (${earlier}); give this one a key of its own`,
  );

export async function emit(context: Context, emission: Emission): Promise<Emitted> {
  const { log, emissions, traces } = context;
  const now = Date.now();
  const fresh = rootEventFrom(emission, now);
  if (isWorkflowRoot(fresh)) return admitRoot(context, fresh);

  const own = log.outboxFor([fresh]);
  const { outbox, first } =
    emission.idempotencyKey === undefined
      ? { outbox: own, first: true }
      : await emissions.claim(fresh.id, own);
  const [event = fresh] = outbox.events;
  const gist = ({ event_type, project, payload }: FoundryEvent) =>
    canonicalJson([event_type, project, payload]);
  if (gist(event) !== gist(fresh)) throw keyReused(event.id);
  await log.deliver(outbox);
  await traces.save(
    event.id,
    { events: [event], block_executions: [], total_duration_ms: 0 },
    Date.parse(event.occurred_at),
  );
  return { event, duplicate: !first };
}

/** Queues a workflow. Admitting the same root again returns the same item. */
export function admitRoot(context: Context, root: FoundryEvent): Promise<Emitted & { item: WorkItem }> {
  const project =
    root.project === SYSTEM_PROJECT && isFleetWide(root)
      ? undefined
      : findProject(context.registry.list(), root.project);
  const admission = admit(root, () => projectProviderName(context, project), Date.now());
  return context.ledger.update((ledger) => {
    const earlier = ledger.get(admission.item.id);
    if (!earlier) return { event: root, item: addToLedger(ledger, admission), duplicate: false };
    if (earlier.project !== root.project || earlier.objective !== admission.item.objective)
      throw keyReused(earlier.id);
    return { event: rootOf(earlier) ?? root, item: earlier, duplicate: true };
  });
}

export function addToLedger(ledger: LedgerDraft, admission: ItemChange): WorkItem {
  const unknown = admission.item.depends_on?.find((id) => !ledger.get(id));
  if (unknown !== undefined)
    throw invalid(
      `the task depends on ${unknown}, which is not in the ledger; \`foundry queue\` lists the ids`,
    );
  ledger.add(admission);
  return admission.item;
}
