import { isTrialDue, type TrunkHold, trialRequest, withTrial } from '#domain/pacing/trunk-hold';
import { type HealthByProject, healthOf } from '#domain/registry/health';
import { trunkOf } from '#domain/registry/project';
import { timestamp } from '#domain/time';
import { isSettled } from '#domain/work-items/work-item';
import { currentTip } from '#host/git/trunk';
import type { LedgerDraft, LedgerView } from '#stores/work-items/ledger-state';
import type { Context } from '../context';
import { addToLedger, admissionOf } from '../events/emit';

export const holdsIn = (health: HealthByProject) =>
  Object.entries(health).flatMap(([project, each]) => (each?.hold ? [{ project, hold: each.hold }] : []));

const isBeingTried = (ledger: LedgerView, { trial = '' }: TrunkHold) =>
  !isSettled(ledger.get(trial) ?? { state: 'cancelled' });

/** Queues a validation of a held project's trunk, if that has moved or its time has come. A green one lifts the hold. */
export async function tryHeldTrunk(context: Context, name: string): Promise<void> {
  const { ledger, registry } = context;
  const project = registry.list().find((each) => each.name === name);
  if (!project) return ledger.update((draft) => draft.changeHealth(name, { hold: undefined }));
  const tip = await currentTip(trunkOf(project));
  const dueHold = (view: LedgerView) => {
    const { hold } = healthOf(view.health, name);
    return hold && !isBeingTried(view, hold) && isTrialDue(hold, tip, Date.now()) ? hold : undefined;
  };
  if (!ledger.read(dueHold)) return;
  await ledger.update((draft) => {
    const hold = dueHold(draft);
    if (!hold) return;
    const { id } = addToLedger(draft, admissionOf(context, trialRequest(name, Date.now())));
    draft.changeHealth(name, { hold: withTrial(hold, tip, id, Date.now()) });
  });
}

export function hastenTrials(ledger: LedgerDraft): void {
  for (const { project, hold } of holdsIn(ledger.health))
    ledger.changeHealth(project, { hold: { ...hold, try_at: timestamp(Date.now()) } });
}
