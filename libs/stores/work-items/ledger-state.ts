import type { FoundryEvent } from '#domain/events/event';
import type { RecentStarts } from '#domain/pacing/pace';
import type { ProviderHold, ProviderHolds } from '#domain/pacing/provider-holds';
import { type HealthByProject, type ProjectHealth, withHealth } from '#domain/registry/health';
import type { ItemChange } from '#domain/work-items/lifecycle';
import { traitsOf } from '#domain/work-items/traits';
import { isTerminal, type WorkItem } from '#domain/work-items/work-item';
import type { Layout } from './layout';
import type { SegmentRef, Segments, Sieve } from './segments';

export interface LedgerView {
  readonly holds: ProviderHolds;
  readonly health: HealthByProject;
  readonly recentStarts: RecentStarts;
  ids(): string[];
  get(id: string): WorkItem | undefined;
  /** Every item that is not terminal. Its cost does not grow with history. */
  unfinished(): WorkItem[];
  all(): WorkItem[];
  /** The items that match. Of history, only what the sieve asks for is read; its times bind nothing else. */
  sift(sieve: Sieve): WorkItem[];
}

export interface LedgerDraft extends LedgerView {
  /** Saved along with the starts that changed it. */
  recentStarts: RecentStarts;
  apply(change: ItemChange): void;
  /** For an item whose id is new, which spares the search for an older copy. */
  add(change: ItemChange): void;
  emit(event: FoundryEvent): void;
  setHold(provider: string, hold: ProviderHold | undefined): void;
  /** Keys that `change` lacks stay as they are. */
  changeHealth(project: string, change: ProjectHealth): void;
}

/** The ledger as of one head file. Each item lives in exactly one place: the head or one segment. */
export class LedgerState implements LedgerDraft {
  changed = false;
  events: FoundryEvent[] = [];

  constructor(
    private readonly head: Map<string, WorkItem>,
    private refs: readonly SegmentRef[],
    public holds: ProviderHolds,
    public health: HealthByProject,
    public recentStarts: RecentStarts,
    private readonly segments: Segments,
  ) {}

  get layout(): Layout {
    return { items: [...this.head.values()], segments: [...this.refs] };
  }

  /** A copy to change, which can be dropped if the change is refused halfway. */
  fork(): LedgerState {
    const copy = new LedgerState(
      new Map(this.head),
      this.refs,
      this.holds,
      this.health,
      this.recentStarts,
      this.segments,
    );
    return Object.assign(copy, { changed: this.changed, events: [...this.events] });
  }

  get(id: string): WorkItem | undefined {
    const ref = this.segmentHolding(id);
    return ref ? this.segments.get(ref, id) : this.head.get(id);
  }

  unfinished(): WorkItem[] {
    return this.itemsOf(this.refs.filter(({ kind }) => kind === 'backlog')).filter(
      (item) => !isTerminal(item),
    );
  }

  ids(): string[] {
    return [...new Set([...this.refs.flatMap((ref) => this.segments.ids(ref)), ...this.head.keys()])];
  }

  all(): WorkItem[] {
    return this.itemsOf(this.refs);
  }

  sift(sieve: Sieve): WorkItem[] {
    const ofKind = (wanted: SegmentRef['kind']) => this.refs.filter(({ kind }) => kind === wanted);
    const recent = this.itemsOf(ofKind('backlog')).filter((item) => sieve.matches(traitsOf(item)));
    return [...this.segments.sift(ofKind('history'), sieve), ...recent];
  }

  apply(change: ItemChange): void {
    const { id } = change.item;
    const holder = this.segmentHolding(id);
    this.refs = this.refs.map((ref) =>
      ref === holder ? { ...ref, superseded: [...(ref.superseded ?? []), id] } : ref,
    );
    this.add(change);
  }

  add({ item, events }: ItemChange): void {
    this.head.set(item.id, item);
    this.events.push(...events);
    this.changed = true;
  }

  emit(event: FoundryEvent): void {
    this.events.push(event);
    this.changed = true;
  }

  setHold(provider: string, hold: ProviderHold | undefined): void {
    const others = Object.entries(this.holds).filter(([name]) => name !== provider);
    this.holds = Object.fromEntries(hold ? [...others, [provider, hold]] : others);
    this.changed = true;
  }

  changeHealth(project: string, change: ProjectHealth): void {
    this.health = withHealth(this.health, project, change);
    this.changed = true;
  }

  private segmentHolding(id: string): SegmentRef | undefined {
    return this.head.has(id) ? undefined : this.refs.findLast((ref) => this.segments.holds(ref, id));
  }

  private itemsOf(refs: readonly SegmentRef[]): WorkItem[] {
    return [...refs.flatMap((ref) => this.segments.items(ref)), ...this.head.values()];
  }
}
