import { basename, join } from 'node:path';
import { deservesAnotherSession } from '#domain/agents/resumption';
import { hasCode, messageOf } from '#domain/errors';
import { holdOn } from '#domain/pacing/provider-holds';
import { firstSpent } from '#domain/spend/budget';
import type { WorkItem } from '#domain/work-items/work-item';
import { MOST_INTERRUPTIONS } from '#host/processes/supervision';
import type { Context } from '#operations/context';
import { Deferred } from '#operations/engine/interruptions';
import { BudgetSpent } from '#operations/engine/meter';
import type { Caller } from '#operations/engine/run-agent';
import type { Step } from '#operations/engine/step';
import { accountOf } from '#operations/spend/budgets';
import type { LedgerDraft } from '#stores/work-items/ledger-state';

/** What a project decides about the agents that work on it. */
export interface AgentSource extends Required<Pick<Caller, 'findAgent' | 'instructions'>> {
  readonly deadlineMs: number;
}

interface QueuedRun {
  context: Context;
  item: WorkItem;
  throwIfStopped(): void;
  updateItem(change: (ledger: LedgerDraft, item: WorkItem) => void): Promise<void>;
}

/** Queued work waits out a provider's fault in the queue, and launches again after an interruption. */
export function queuedCaller(run: QueuedRun, step: Step, project: AgentSource): Caller {
  const { context, item } = run;
  const account = accountOf(context, item);
  let interruptions = 0;
  return {
    context,
    account,
    instructions: () => project.instructions(),
    deadlineMs: () => project.deadlineMs,

    async findAgent() {
      run.throwIfStopped();
      return project.findAgent().catch((error: unknown) => {
        if (!hasCode(error, 'INVALID_ARGUMENT', 'FAILED_PRECONDITION')) throw error;
        // It was found when the task began, so it is being upgraded or its settings edited. Paid work can wait for that.
        throw new Deferred(messageOf(error), { kind: 'transient', message: messageOf(error) });
      });
    },

    sessionAt(folder) {
      const id = `${item.id}-${basename(folder)}`;
      return { id, transcript: join(context.home.agentSessions, `${id}.jsonl`) };
    },

    async triesAgain({ name, outcome, resumed }) {
      const { fault, failure } = outcome;
      if (fault) {
        // After its wait the run comes this way again, as a later attempt of the item, and then goes on.
        const faultedIn = await step.once(`${name}-fault`, () => item.attempt);
        if (faultedIn === item.attempt) throw new Deferred(fault.message, fault);
        return true;
      }
      if (!failure) await noteProviderWorks(run);
      if (!failure || failure.kind === 'stopped') return false;
      // Foundry may have ended the session for this, or the CLI may have stopped at its own cap.
      const spent = await step.once(`${name}-budget`, () => firstSpent(account.budgets()));
      if (spent) throw new BudgetSpent(spent, outcome);
      if (failure.kind === 'steered') return true;
      return deservesAnotherSession(outcome, resumed) && ++interruptions <= MOST_INTERRUPTIONS;
    },
  };
}

/** A good session ends the item's run of transient faults, and a hold whose time is up. */
async function noteProviderWorks(run: QueuedRun): Promise<void> {
  const { provider, transient_faults } = run.item;
  const held = run.context.ledger.read(({ holds }) => holdOn(holds, provider));
  if (provider === undefined || !(held || transient_faults)) return;
  await run.updateItem((ledger, item) => {
    if (Date.parse(holdOn(ledger.holds, provider)?.until ?? '') <= Date.now())
      ledger.setHold(provider, undefined);
    ledger.apply({ item: { ...item, transient_faults: undefined }, events: [] });
  });
}
