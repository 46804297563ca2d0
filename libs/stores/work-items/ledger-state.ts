import type { FoundryEvent } from '#domain/events/event';
import type { RecentStarts } from '#domain/pacing/pace';
import type { ProviderHold, ProviderHolds } from '#domain/pacing/provider-holds';
import { type HealthByProject, type ProjectHealth, withHealth } from '#domain/registry/health';
import type { ItemChange } from '#domain/work-items/lifecycle';
import { isRoutine, searchTextOf } from '#domain/work-items/rows';
import { traitsOf } from '#domain/work-items/traits';
import { isTerminal, type WorkItem } from '#domain/work-items/work-item';
import type { Layout } from './layout';
import type { Findings } from './search-files';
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
  /** The ids of the items that match. No history is read. */
  idsWith(matches: Sieve['matches']): string[];
}

/** What a search has found out about all items, by their ids. */
export interface Survey {
  /** Those that have all of its words, if it has any. */
  mentioning: Set<string>;
  routine: Set<string>;
  /** For each item that resumes another, that one. */
  resumed: Map<string, string>;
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
    return this.recent().filter((item) => !isTerminal(item));
  }

  ids(): string[] {
    return [...new Set([...this.refs.flatMap((ref) => this.segments.ids(ref)), ...this.head.keys()])];
  }

  all(): WorkItem[] {
    return this.itemsOf(this.refs);
  }

  get history(): SegmentRef[] {
    return this.refs.filter(({ kind }) => kind === 'history');
  }

  sift(sieve: Sieve): WorkItem[] {
    const recent = this.recent().filter(
      (item) => sieve.matches(traitsOf(item)) && (sieve.accepts?.(item.id) ?? true),
    );
    return [...this.segments.sift(this.history, sieve), ...recent];
  }

  idsWith(matches: Sieve['matches']): string[] {
    return this.recent()
      .flatMap((item) => (matches(traitsOf(item)) ? item.id : []))
      .concat(...this.history.map((ref) => this.segments.idsWith(ref, matches)));
  }

  /** `searched` has the findings of each segment of history, by its file. */
  survey(words: readonly string[], searched: ReadonlyMap<string, Findings>): Survey {
    const survey: Survey = { mentioning: new Set(), routine: new Set(), resumed: new Map() };
    for (const ref of this.history) {
      const { mentioning = [], routine = [], resumed = [] } = searched.get(ref.file) ?? {};
      const ids = this.segments.ids(ref);
      const superseded = new Set(ref.superseded);
      const addLiving = (to: Set<string>, id = '') => superseded.has(id) || to.add(id);
      if (words.length > 0) for (const position of mentioning) addLiving(survey.mentioning, ids[position]);
      for (const position of routine) addLiving(survey.routine, ids[position]);
      for (const [position, parent] of resumed) survey.resumed.set(ids[position] ?? '', parent);
    }
    for (const item of this.recent()) {
      const text = words.length > 0 && searchTextOf(item);
      if (text && words.every((word) => text.includes(word))) survey.mentioning.add(item.id);
      if (isRoutine(item)) survey.routine.add(item.id);
      if (item.resumes) survey.resumed.set(item.id, item.resumes);
    }
    return survey;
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

  /** All that is not in history. */
  private recent(): WorkItem[] {
    return this.itemsOf(this.refs.filter(({ kind }) => kind === 'backlog'));
  }

  private segmentHolding(id: string): SegmentRef | undefined {
    return this.head.has(id) ? undefined : this.refs.findLast((ref) => this.segments.holds(ref, id));
  }

  private itemsOf(refs: readonly SegmentRef[]): WorkItem[] {
    return [...refs.flatMap((ref) => this.segments.items(ref)), ...this.head.values()];
  }
}
