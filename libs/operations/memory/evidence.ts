import { hasCode } from '#domain/errors';
import {
  type Attested,
  type AttestedRefs,
  type CheckedWork,
  describeReceipt,
  formatRef,
  isMemoryKind,
  parseRef,
  type Ref,
} from '#domain/memory/evidence';
import { confirmingRefs, type Offer, outsideRefs } from '#domain/memory/gate';
import { memoryKeyOf } from '#domain/memory/keys';
import { keySince } from '#domain/memory/ownership';
import type { RecordKind } from '#domain/memory/records';
import type { Draft } from '#domain/memory/view';
import type { Receipt } from '#domain/receipts/receipt';
import type { Project } from '#domain/registry/project';
import type { WorkItem } from '#domain/work-items/work-item';
import { verifyCommit } from '#host/receipts/verify-commit';
import type { Context } from '../context';
import { given, holderOf, storable } from './call';

/** Looks up receipts, items and commits. A commit is sought in the repositories of `key`, or else in all. */
export async function attest(context: Context, refs: readonly string[], key?: string): Promise<AttestedRefs> {
  const found = new Map<string, Attested>();
  for (const ref of refs.flatMap((text) => parseRef(text) ?? [])) {
    const attested = isMemoryKind(ref.kind) ? undefined : await lookUp(context, ref, key);
    if (attested) found.set(formatRef(ref), attested);
  }
  return found;
}

/** The key of the memory that a project of this name had at that time. */
export const keyAt = ({ memory }: Context, project: string, at: string) =>
  memory.currentKey(keySince(memory.ownership.read().moves, memoryKeyOf(project), at));

function workOf({ id, objective, state, undone }: WorkItem): CheckedWork {
  if (state !== 'landed') return { id, objective, fate: 'not landed' };
  return { id, objective, fate: undone ? 'undone' : 'landed' };
}

async function lookUp(context: Context, { kind, id }: Ref, key?: string): Promise<Attested | undefined> {
  if (kind === 'receipt') {
    const receipt = context.receipts.find(id);
    const unlanded = context.ledger.read((ledger) =>
      ledger.unfinished().find(({ disposition }) => disposition?.receipt === id),
    );
    return (
      receipt && {
        projectKey: keyAt(context, receipt.project, receipt.created_at),
        content: describeReceipt(receipt),
        aliases: [],
        receipt,
        work: unlanded && workOf(unlanded),
      }
    );
  }
  if (kind === 'work_item') return attestItem(context, id);
  if (!/^[0-9a-f]{7,64}$/i.test(id)) return undefined;
  for (const project of context.registry.list()) {
    if (key !== undefined && memoryKeyOf(project.name) !== key) continue;
    const attested = await attestCommit(context, project, id);
    if (attested) return attested;
  }
  return undefined;
}

async function attestItem(context: Context, id: string): Promise<Attested | undefined> {
  const item = context.ledger.read((ledger) => ledger.get(id));
  if (!item) return undefined;
  const receipt = item.state === 'landed' ? await receiptOf(context, item) : undefined;
  return {
    projectKey: keyAt(context, item.project, item.submitted_at),
    content: [
      `${item.id} is ${item.state}: ${item.reason}`,
      receipt && describeReceipt(receipt),
      item.objective,
    ]
      .filter(Boolean)
      .join('\n'),
    aliases: [`work_item:${item.id}`, ...(receipt ? [`receipt:${receipt.id}`] : [])],
    receipt,
    work: workOf(item),
    lack: item.state === 'landed' ? 'carries no receipt' : `is ${item.state}, not landed`,
  };
}

/** Retention may have removed a receipt's folder, but the landed commit holds a copy that its id vouches for. */
async function receiptOf(
  { receipts, registry }: Context,
  { disposition, project }: WorkItem,
): Promise<Receipt | undefined> {
  const { receipt: id, landed_commit } = disposition ?? {};
  if (id === undefined) return undefined;
  const stored = receipts.find(id);
  const path = registry.list().find(({ name }) => name === project)?.path;
  if (stored || path === undefined || landed_commit === undefined) return stored;
  const { verified, attestation } = (await verifyCommit(path, landed_commit).catch(() => undefined)) ?? {};
  return verified && attestation?.receipt?.id === id ? attestation.receipt : undefined;
}

/** Anyone can write an attestation into a commit, so it counts only where the ledger says that this commit landed. */
async function attestCommit(context: Context, project: Project, id: string): Promise<Attested | undefined> {
  const unproven = {
    projectKey: memoryKeyOf(project.name),
    content: `${id} was not landed by Foundry`,
    aliases: [],
    lack: 'was not landed by Foundry',
  };
  try {
    const {
      commit,
      verified,
      attestation: { item = '' },
    } = await verifyCommit(project.path, id);
    const landed = context.ledger.read((ledger) => ledger.get(item))?.disposition;
    const isOurs = verified && [landed?.landed_commit, landed?.delivery?.commit].includes(commit);
    return (isOurs && (await attestItem(context, item))) || unproven;
  } catch (error) {
    return hasCode(error, 'NOT_FOUND') || !/attestation/.test(String(error)) ? undefined : unproven;
  }
}

export interface Evidenced {
  evidence_refs?: string[];
  reason?: string;
}

interface GatedChange extends Evidenced {
  action: string;
  kind: RecordKind;
  id: string;
  operator: boolean;
  presentTree?: string;
}

/** Gathers what lies outside the journal first, since git must not be asked under the lock. */
export async function changeOnEvidence<T>(
  context: Context,
  change: GatedChange,
  decide: (draft: Draft, offer: Offer) => T,
): Promise<T> {
  const { action, kind, id, operator, presentTree, evidence_refs: refs = [] } = change;
  const { reason } = storable(context, { reason: given(change.reason) });
  const key = await holderOf(context, kind, id);
  const attested = await attest(
    context,
    (await context.memory.read(key, (view) =>
      outsideRefs(view, [...refs, ...confirmingRefs(view.get('finding', id))]),
    )) ?? [],
    key,
  );
  return context.memory.change(key, { action }, (draft) =>
    decide(draft, { refs, attested, operator, reason, presentTree }),
  );
}
