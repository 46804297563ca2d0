import type { WorkItem } from '#domain/work-items/work-item';
import type { Context } from '#operations/context';
import { rememberDecisions } from '#operations/memory/campaign-decisions';
import { keysBeingClaimed, releaseAbandonedClaim } from '#operations/memory/loop-claims';
import { rememberItem } from '#operations/memory/settled-work';
import type { LedgerView } from '#stores/work-items/ledger-state';
import type { Duties } from './duties';

/** Finishes the memory writes that a crash, or a memory that could not be written, has left undone. */
export class MemorySweep {
  /** The ledger as it was when nothing was owed. Its view is the same object until it changes. */
  private quiet: LedgerView | undefined;

  constructor(
    private readonly context: Context,
    private readonly duties: Duties,
  ) {}

  async run(): Promise<void> {
    const { context, duties } = this;
    for (const key of keysBeingClaimed(context))
      await duties.apart(`claim in ${key}`, () => releaseAbandonedClaim(context, key));
    for (const { id } of context.ledger.read((ledger) => this.owing(ledger)))
      await duties.apart(`memory of ${id}`, () => rememberItem(context, id));
    for (const { name } of context.campaigns.list().filter(({ memory_due }) => memory_due))
      await duties.apart(`memory of campaign ${name}`, () => rememberDecisions(context, name));
  }

  private owing(ledger: LedgerView): WorkItem[] {
    if (ledger === this.quiet) return [];
    const owing = ledger.sift({ matches: ({ owes_memory }) => owes_memory === true });
    this.quiet = owing.length === 0 ? ledger : undefined;
    return owing;
  }
}
