import { existsSync } from 'node:fs';
import { FoundryError, invalid, precondition } from '#domain/errors';
import { type Emission, requestDigest, rootEventFrom } from '#domain/events/emission';
import { type FoundryEvent, isWorkflowRoot, SYSTEM_PROJECT } from '#domain/events/event';
import { workItemIdFor } from '#domain/ids';
import { textAt } from '#domain/json';
import { findProject } from '#domain/registry/project';
import { parseTaskRequest } from '#domain/tasks/request';
import { isFleetWide } from '#domain/work-items/admission';
import type { ItemChange } from '#domain/work-items/lifecycle';
import { rootOf, type WorkItem } from '#domain/work-items/work-item';
import { lowDisk } from '#host/disk';
import { Git } from '#host/git/git';
import { Repository } from '#host/git/repository';
import { attachmentPath } from '#stores/attachments/attachment-store';
import type { LedgerDraft } from '#stores/work-items/ledger-state';
import { admitWithProviders, checkProviderNames } from '../agents/providers';
import type { Context } from '../context';
import { checkClaim, describingLoop, loopOf, whileClaiming } from '../memory/loop-claims';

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
  const keyed = emission.idempotencyKey !== undefined;
  const usedOtherwise = () =>
    isWorkflowRoot(fresh)
      ? emissions.has(fresh.id)
      : context.ledger.read((ledger) => ledger.get(workItemIdFor(fresh.id)));
  if (keyed && usedOtherwise()) throw keyReused(fresh.id);
  if (emission.refuseUnknown && fresh.event_type === 'execution_requested')
    await refuseUnknown(context, fresh);
  if (isWorkflowRoot(fresh)) return admitRoot(context, fresh);

  const own = log.outboxFor([fresh]);
  const { outbox, first } =
    emission.idempotencyKey === undefined
      ? { outbox: own, first: true }
      : await emissions.claim(fresh.id, own);
  const [event = fresh] = outbox.events;
  if (requestDigest(event) !== requestDigest(fresh)) throw keyReused(event.id);
  await log.deliver(outbox);
  await traces.save(
    event.id,
    { events: [event], block_executions: [], total_duration_ms: 0 },
    Date.parse(event.occurred_at),
  );
  return { event, duplicate: !first };
}

/** Without this, an unknown agent or earlier work gives an item that fails, as programs have been promised. */
async function refuseUnknown(context: Context, { id, project, payload }: FoundryEvent): Promise<void> {
  // A repeat gets its item, whatever has changed since.
  if (context.ledger.read((ledger) => ledger.get(workItemIdFor(id)))) return;
  const { path } = findProject(context.registry.list(), project);
  checkProviderNames(context, [textAt(payload, 'agent_provider')]);
  const base = textAt(payload, 'base_ref');
  if (base) await new Repository(path, context.home.locks).resolveWork(base);
}

/** Queues a workflow. Admitting the same root again returns the same item. */
async function admitRoot(context: Context, given: FoundryEvent): Promise<Emitted & { item: WorkItem }> {
  const loop = loopOf(given);
  if (loop === undefined) return queue(context, given, await checkedAdmissionOf(context, given));
  const project = findProject(context.registry.list(), given.project).name;
  const root = await describingLoop(context, given, loop);
  const admission = await checkedAdmissionOf(context, root);
  const claim = { project, loop, item: admission.item.id };
  if (root.throttle === 'full') return whileClaiming(context, claim, () => queue(context, root, admission));
  await checkClaim(context, claim);
  return queue(context, root, admission);
}

export async function checkedAdmissionOf(context: Context, root: FoundryEvent): Promise<ItemChange> {
  if (root.event_type === 'execution_requested') await checkTaskInputs(context, root);
  const admission = admissionOf(context, root);
  checkReviewer(context, root, admission.item);
  return admission;
}

/** An intake has no reviewer itself, and names that of its tasks. */
export function checkReviewer(context: Context, root: FoundryEvent, { reviewer }: WorkItem): void {
  const isIntake = root.event_type === 'issue_intake_started';
  checkProviderNames(context, [isIntake ? textAt(root.payload, 'review_provider') : reviewer]);
}

/** What a task names must be there now, and not only when an agent has been paid. */
async function checkTaskInputs({ home, registry }: Context, root: FoundryEvent): Promise<void> {
  const { path } = findProject(registry.list(), root.project);
  const {
    approved_work,
    undoes_work,
    attached_files = [],
    onto_branch: branch,
  } = parseTaskRequest(root.payload);
  if (approved_work || undoes_work)
    throw invalid('only Foundry sets approved_work and undoes_work; call LandWorkItem or UndoWorkItem');
  const missing = attached_files.find(({ sha256 }) => !existsSync(attachmentPath(home, sha256)));
  if (missing) throw invalid(`the attachment ${missing.name} is not stored; attach it again`);
  if (branch && (await new Git(path).ask(['show-ref', '--verify', `refs/heads/${branch}`])) === undefined)
    throw precondition(`${path} has no branch "${branch}" to land on; create it first`);
}

function queue(
  context: Context,
  root: FoundryEvent,
  admission: ItemChange,
): Promise<Emitted & { item: WorkItem }> {
  if (admission.item.lane === 'interactive' && lowDisk(context.home.workspaces, context.env))
    admission.item.submitted_on_low_disk = true;
  return context.ledger.update((ledger) => {
    const earlier = ledger.get(admission.item.id);
    if (!earlier) return { event: root, item: addToLedger(ledger, admission), duplicate: false };
    if (earlier.request_digest !== admission.item.request_digest) throw keyReused(earlier.id);
    return { event: rootOf(earlier) ?? root, item: earlier, duplicate: true };
  });
}

/** The item that a root would become, or the reason that it is refused. */
export function admissionOf(context: Context, root: FoundryEvent): ItemChange {
  const project =
    root.project === SYSTEM_PROJECT && isFleetWide(root)
      ? undefined
      : findProject(context.registry.list(), root.project);
  const admission = admitWithProviders(context, root, project);
  // Naming trunk must not get round the way in which the project lands on it.
  const namesTrunk = project && admission.item.lands_on === project.branch;
  return namesTrunk ? { ...admission, item: { ...admission.item, lands_on: undefined } } : admission;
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
