import { type Candidate, type Ground, MOST_RESERVED_PATHS } from '#domain/merge-queue/candidate';
import { nextLandingTicket, standingOf, windowAfter } from '#domain/merge-queue/standing';
import { buildsOnTrunk } from '#domain/pacing/trunk-hold';
import { healthOf } from '#domain/registry/health';
import type { Landing } from '#domain/tasks/result';
import { timestamp } from '#domain/time';
import type { LedgerView } from '#stores/work-items/ledger-state';
import type { ItemRun } from '../engine/item-run';
import { peersOf } from '../engine/peers';
import { releaseProject } from '../gates/project-health';

const OUTSIDE = { landing_ticket: undefined, candidate: undefined };

/** A run's place in its repository's merge queue. All of it is in the ledger, where the next worker finds it. */
export class QueueEntry {
  constructor(
    private readonly run: ItemRun,
    /** Those that its work changes. */
    private readonly paths: readonly string[],
  ) {}

  /** Enters the queue, and waits until there is a new ground to build on. It gives none once the item is first. */
  async nextGround(): Promise<Ground | undefined> {
    const { run } = this;
    const read = peersOf(run);
    const nextMove = (view: LedgerView) => {
      const { item, peers } = read(view);
      const { window = Number.POSITIVE_INFINITY } = healthOf(view.health, item.project);
      const standing = standingOf(item, this.paths, peers, window);
      return standing.move !== 'wait' && standing;
    };
    for (;;) {
      const standing = await run.waitFor(() => run.context.ledger.read(nextMove));
      if (standing.move === 'build') return standing.ground;
      if (standing.move === 'land') return undefined;
      await run.updateItem((ledger, item) => {
        const landing_ticket = standing.move === 'enter' ? nextLandingTicket(read(ledger).peers) : undefined;
        ledger.apply({ item: { ...item, ...OUTSIDE, landing_ticket }, events: [] });
      });
    }
  }

  /** Shows those behind it what to build on. */
  publish(candidate: Candidate): Promise<void> {
    return this.run.changeItem({ candidate });
  }

  /** `comesBack` says that its agent will get any setback to mend. */
  leave(landing: Landing | undefined, comesBack: boolean): Promise<void> {
    const most = this.run.context.settings.limits().max_per_repository;
    const { conflicts = [], results = [] } = (!landing?.landed && landing?.setback) || {};
    return this.run.updateItem((ledger, item) => {
      const { since = timestamp(Date.now()) } = item.reservation ?? {};
      const paths = [...new Set([...conflicts, ...this.paths])].slice(0, MOST_RESERVED_PATHS);
      const isReserving = conflicts.length > 0 || (results.length > 0 && item.reservation !== undefined);
      const reservation = comesBack && isReserving ? { since, paths } : undefined;
      ledger.apply({ item: { ...item, ...OUTSIDE, reservation }, events: [] });
      if (landing?.landed || results.length > 0) {
        const { window } = healthOf(ledger.health, item.project);
        ledger.changeHealth(item.project, { window: windowAfter(window, most, results.length === 0) });
      }
      if (landing?.landed && buildsOnTrunk(item)) releaseProject(ledger, item.project, landing.commit);
    });
  }
}
