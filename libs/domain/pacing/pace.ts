import { SYSTEM_PROJECT } from '../events/event';
import { startOrder } from '../work-items/order';
import { isRunning, isSettled, type Lane, type WorkItem, type WorkState } from '../work-items/work-item';
import type { PacingLimits } from './limits';
import { holdOn, type ProviderHolds } from './provider-holds';

export interface PacingInput {
  /** Every item that is not terminal. */
  items: readonly WorkItem[];
  stateOf: (id: string) => WorkState | undefined;
  repositoryOf: (project: string) => string;
  limits: PacingLimits;
  paused: readonly Lane[];
  holds: ProviderHolds;
  now: number;
}

export interface PacingPlan {
  start: WorkItem[];
  /** Items with a dependency that will not land. */
  strand: { item: WorkItem; reason: string }[];
  /** Stranded items whose dependencies have landed after all. */
  revive: WorkItem[];
  /** Why each queued item waits, or `ready`. */
  reasons: Map<string, string>;
  /** The next moment at which time alone changes the plan. */
  wakeAt?: number;
}

export const isStranded = (item: WorkItem) =>
  item.state === 'needs_decision' && item.pending_root !== undefined;

export function pace(input: PacingInput): PacingPlan {
  const plan: PacingPlan = { start: [], strand: [], revive: [], reasons: new Map() };
  const running = input.items.filter(isRunning);
  plan.revive = input.items.filter((item) => isStranded(item) && deadDependency(item, input) === undefined);
  const candidates = input.items
    .filter(({ state }) => state === 'queued' || state === 'submitted')
    .sort(startOrder);
  for (const item of candidates) {
    const dead = deadDependency(item, input);
    const reason = dead ?? obstacle(item, running, input);
    plan.reasons.set(item.id, reason ?? 'ready');
    if (dead !== undefined) plan.strand.push({ item, reason: dead });
    if (reason === undefined) {
      plan.start.push(item);
      running.push(item);
    }
    for (const time of [item.not_before, holdOn(input.holds, item.provider)?.until]) {
      const at = Date.parse(time ?? '');
      if (at > input.now) plan.wakeAt = Math.min(at, plan.wakeAt ?? at);
    }
  }
  return plan;
}

function deadDependency(item: WorkItem, { stateOf }: PacingInput): string | undefined {
  for (const id of item.depends_on ?? []) {
    const state = stateOf(id);
    if (state === undefined) return `waits on ${id}, which is not in the ledger`;
    if (state !== 'landed' && isSettled({ state })) return `waits on ${id}, which settled ${state}`;
  }
  return undefined;
}

/** The first rule that keeps the item from starting. */
function obstacle(item: WorkItem, running: readonly WorkItem[], input: PacingInput): string | undefined {
  const { limits, now, repositoryOf } = input;
  if (item.project !== SYSTEM_PROJECT) {
    const repository = repositoryOf(item.project);
    const sharing = running.filter(
      ({ project }) => project !== SYSTEM_PROJECT && repositoryOf(project) === repository,
    );
    if (sharing.length >= limits.max_per_repository) return `repository busy: ${sharing[0]?.id}`;
  }
  if (running.length >= limits.max_running) return `host at capacity ${running.length}/${limits.max_running}`;
  const laneCap = limits.lanes[item.lane]?.max_running;
  const inLane = running.filter(({ lane }) => lane === item.lane).length;
  if (laneCap !== undefined && inLane >= laneCap) return `lane at capacity ${inLane}/${laneCap}`;
  if (item.not_before && Date.parse(item.not_before) > now) return `not before ${item.not_before}`;
  const awaited = item.depends_on?.find((id) => input.stateOf(id) !== 'landed');
  if (awaited !== undefined) return `waits on ${awaited}`;
  if (input.paused.includes(item.lane)) return 'lane paused';
  const hold = holdOn(input.holds, item.provider);
  if (!hold) return undefined;
  if (Date.parse(hold.until) > now) return `provider ${item.provider} held until ${hold.until}`;
  const probe = running.find(({ provider }) => provider === item.provider);
  return probe && `provider ${item.provider} held while ${probe.id} tries it`;
}
