import { invalid } from '#domain/errors';
import { type Emission, rootEventFrom } from '#domain/events/emission';
import type { FoundryEvent } from '#domain/events/event';
import { findProject } from '#domain/registry/project';
import { admit, isWorkflowRoot } from '#domain/work-items/admission';
import type { WorkItem } from '#domain/work-items/work-item';
import { projectProviderName } from '../agents/providers';
import type { Context } from '../context';

export async function emit(
  context: Context,
  emission: Emission,
): Promise<{ event: FoundryEvent; item?: WorkItem }> {
  const now = Date.now();
  const event = rootEventFrom(emission, now);
  if (isWorkflowRoot(event)) return { event, item: await admitRoot(context, event) };
  await context.log.deliver(context.log.outboxFor([event]));
  await context.traces.save(event.id, { events: [event], block_executions: [], total_duration_ms: 0 }, now);
  return { event };
}

/** Queues a workflow. Admitting the same root again returns the same item. */
export function admitRoot(context: Context, root: FoundryEvent): Promise<WorkItem> {
  const project = findProject(context.registry.list(), root.project);
  const admission = admit(root, () => projectProviderName(context, project), Date.now());
  return context.ledger.update((ledger) => {
    const admitted = ledger.get(admission.item.id);
    if (admitted) return admitted;
    const unknown = admission.item.depends_on?.find((id) => !ledger.get(id));
    if (unknown !== undefined)
      throw invalid(
        `the task depends on ${unknown}, which is not in the ledger; \`foundry queue\` lists the ids`,
      );
    ledger.add(admission);
    return admission.item;
  });
}
