import { trunkOf } from '#domain/registry/project';
import { isLookDue } from '#domain/work-items/retry';
import type { WorkItem } from '#domain/work-items/work-item';
import type { Context } from '#operations/context';
import { holdsIn, tryHeldTrunk } from '#operations/pacing/held-projects';
import { lookAgain } from '#operations/work-items/look-again';
import type { Duties } from './duties';

/** Learning whether a trunk that is pushed has moved takes a fetch. */
const FETCH_EVERY_MS = 25_000;

/** Looks at the items that wait to land, and at the trunks of held projects. A slow remote holds up no other look. */
export class SecondLooks {
  private readonly underWay = new Set<string>();
  private readonly fetchedAt = new Map<string, number>();

  constructor(
    private readonly context: Context,
    private readonly duties: Duties,
  ) {}

  /** Begins the looks that are due. `items` are all that are unfinished. */
  begin(items: readonly WorkItem[]): void {
    const { context } = this;
    const now = Date.now();
    for (const item of items) if (isLookDue(item, now)) this.once(item.id, () => lookAgain(context, item));
    for (const { project, hold } of context.ledger.read(({ health }) => holdsIn(health))) {
      const registered = context.registry.list().find(({ name }) => name === project);
      const isFresh = now - (this.fetchedAt.get(project) ?? 0) < FETCH_EVERY_MS;
      if (registered && trunkOf(registered).push && isFresh && Date.parse(hold.try_at) > now) continue;
      this.fetchedAt.set(project, now);
      this.once(`the trunk of ${project}`, () => tryHeldTrunk(context, project));
    }
  }

  private once(subject: string, look: () => Promise<void>): void {
    if (this.underWay.has(subject)) return;
    this.underWay.add(subject);
    void this.duties.apart(`looking at ${subject}`, look).then(() => this.underWay.delete(subject));
  }
}
