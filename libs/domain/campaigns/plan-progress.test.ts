import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { anItem } from '#test/records';
import { FoundryError } from '../errors';
import { isOpen, isSettled, type WorkItem } from '../work-items/work-item';
import { applyOutcome, judgeAnswer, outcomeWithoutAgent, recordArrival } from './advance';
import {
  type Campaign,
  countsOf,
  hasEnded,
  maxCycles,
  maxParallel,
  type Objective,
  type Outcome,
} from './campaign';
import { approvePlan, cancel, decide, pause, raiseBudget, resume, revise } from './owner-actions';
import { advanceBy } from './plan-outcomes';
import { dueAdvanceId, stepPlan, underWay } from './plan-progress';

const ENDINGS = {
  landed: { state: 'landed', disposition: { verdict: 'complete', landed_commit: 'c' } },
  gaps: { state: 'landed', disposition: { verdict: 'remainder', landed_commit: 'c' } },
  defect: { state: 'preserved', disposition: { verdict: 'defect', preservation_ref: 'ref' } },
  error: { state: 'failed', disposition: { verdict: 'runner_error' } },
  question: { state: 'needs_decision', disposition: { verdict: 'blocked_on_decision' } },
  approval: {
    state: 'needs_decision',
    disposition: { verdict: 'complete', land_blocked: 'awaiting_approval' },
  },
  cancelled: { state: 'cancelled' },
} as const;
const TOKENS_A_CYCLE = 10;

/** Each objective waits for some of those before it, by a mask, and may use an id of an earlier plan again. */
const aPlan = fc.array(fc.record({ mask: fc.nat(63), isReused: fc.boolean() }), {
  minLength: 1,
  maxLength: 7,
});
const aMove = fc.record({
  kind: fc.oneof(
    { weight: 12, arbitrary: fc.constantFrom('step', 'step', 'settle', 'settle', 'advance') },
    {
      weight: 5,
      arbitrary: fc.constantFrom(
        'crash',
        'carry on',
        'close',
        'resume',
        'decide',
        'approve',
        'approve',
        'pause',
        'raise',
      ),
    },
    { weight: 1, arbitrary: fc.constantFrom('edit', 'preview', 'step', 'step', 'step', 'cancel') },
  ),
  ending: fc.oneof(
    { weight: 2, arbitrary: fc.constant('landed' as const) },
    fc.constantFrom(...(Object.keys(ENDINGS) as (keyof typeof ENDINGS)[])),
  ),
  which: fc.nat(20),
  plan: aPlan,
});
type Move = typeof aMove extends fc.Arbitrary<infer Each> ? Each : never;

/** A campaign beside a ledger of its own, which judges it by the items and not by its record. */
class World {
  readonly cycles = new Map<number, WorkItem[]>();
  /** The cycle that each id last had. */
  private readonly cycleOf = new Map<string, number>();
  private readonly advances = new Set<string>();
  private readonly approved = new Set<string>();
  private tokens = 0;
  private now = 0;

  constructor(
    public campaign: Campaign,
    private readonly seen: Set<string>,
  ) {}

  private get spend() {
    return { sessions: 1, input_tokens: this.tokens, output_tokens: 0, basis: 'unmeasured' } as const;
  }

  private hasLanded = (cycle: number | undefined) =>
    this.cycles.get(cycle ?? 0)?.some(({ state }) => state === 'landed') === true;
  private lastOf = (id: string) => this.cycles.get(this.cycleOf.get(id) ?? 0)?.at(-1);
  private attemptsOf = (cycle: number) => this.cycles.get(cycle) ?? [];

  move({ kind, ending, which, plan }: Move): void {
    const { campaign, spend } = this;
    const now = ++this.now;
    const raise = { add_cycles: which % 3, add_usd: 0, add_tokens: 10 * (which % 4), add_stalled_cycles: 0 };
    const lineage = (fits: (item: WorkItem) => boolean) => {
      const all = [...this.cycles.values()].filter(
        (items) => items.length > 0 && fits(items.at(-1) as WorkItem),
      );
      return all[which % all.length];
    };
    if (kind === 'step' || kind === 'crash') this.step(kind === 'step');
    else if (kind === 'advance' || kind === 'preview') this.advance(plan, which, kind === 'preview');
    else if (kind === 'settle') {
      const items = lineage((item) => !isSettled(item));
      items?.push({ ...(items.pop() as WorkItem), ...ENDINGS[ending] });
      if (items) this.tokens += TOKENS_A_CYCLE;
    } else if (kind === 'carry on') lineage(isOpen)?.push(anItem(`wi_${now}`));
    else if (kind === 'close') for (const item of lineage(isOpen) ?? []) item.state = 'cancelled';
    else if (kind === 'pause') this.campaign = pause(campaign, now).campaign;
    else if (kind === 'resume') this.campaign = resume(campaign, raise, spend, now).campaign;
    else if (kind === 'raise') this.campaign = raiseBudget(campaign, raise, now).campaign;
    else if (kind === 'edit')
      this.campaign = revise(campaign, { ...campaign, mission: `m${now}` }, 'r', now).campaign;
    else if (kind === 'decide')
      this.campaign = decide(
        campaign,
        `d${now}`,
        campaign.status === 'escalated' ? raise : { ...raise, add_cycles: 0, add_tokens: 0 },
        spend,
        now,
      ).campaign;
    else if (kind === 'approve') {
      this.campaign = approvePlan(campaign, '', spend, now).campaign;
      for (const { objective } of campaign.proposed_plan?.objectives ?? []) this.approved.add(objective);
    } else
      this.campaign = cancel(
        campaign,
        { reason: 'r', terminate_now: false, discard_work: false },
        now,
      ).campaign;

    const { cycles_completed, cycles_landed } = countsOf(this.campaign);
    expect(cycles_completed).toBeLessThanOrEqual(maxCycles(this.campaign));
    expect(cycles_landed).toBeLessThanOrEqual([...this.cycles.keys()].filter(this.hasLanded).length);
    expect(this.campaign.open_escalation !== undefined).toBe(this.campaign.status === 'escalated');
    if (hasEnded(campaign)) expect(this.campaign.status).toBe(campaign.status);
  }

  /** As the scheduler does. A crash comes between the campaign's record and the ledger's. */
  private step(admits: boolean): void {
    const before = this.campaign;
    const campaign = stepPlan(before, this.attemptsOf, () => this.spend);
    this.campaign = campaign;
    expect(stepPlan(campaign, this.attemptsOf, () => this.spend)).toBe(campaign);
    const objectives = campaign.plan?.objectives ?? [];
    const working = () =>
      [...this.cycles.values()].filter((items) => items.length === 0 || !items.every(isSettled)).length;
    const planned = new Set(objectives.map(({ cycle }) => cycle));
    // What the owner carries on from a dropped plan is their own, and outside its limit.
    const own = [...this.cycles].filter(
      ([cycle, items]) => !planned.has(cycle) && !items.every(isSettled),
    ).length;
    const hasBudget = this.tokens < (campaign.budget?.max_tokens ?? 0);
    const started = objectives.filter(({ cycle }) => cycle !== undefined && !this.cycles.has(cycle));
    for (const { id, cycle = 0, after, objective } of started) {
      expect([campaign.status, hasBudget, cycle > countsOf(before).cycles_completed]).toEqual([
        'active',
        true,
        true,
      ]);
      expect(after.filter((other) => !this.hasLanded(this.cycleOf.get(other)))).toEqual([]);
      if (campaign.approve_plans) expect(this.approved).toContain(objective);
      this.cycles.set(cycle, []);
      this.cycleOf.set(id, cycle);
      expect(working() - own).toBeLessThanOrEqual(maxParallel(campaign));
      if (working() > 1) this.seen.add('side by side');
      if (objectives.some((each) => each.result?.ending === 'question')) this.seen.add('beside a question');
    }
    expect(this.cycles.size).toBe(countsOf(campaign).cycles_completed);
    if (admits && !hasEnded(campaign))
      for (const { cycle = 0 } of underWay(campaign))
        if (this.attemptsOf(cycle).length === 0) this.cycles.set(cycle, [anItem(`wi_c${cycle}`)]);

    // Only a failure, gaps, an answer or an edit keeps an objective waiting that has room, and whose predecessors have landed.
    const isSound = objectives.every(
      ({ result, answered, replanned }) =>
        replanned || (!answered && ['landed', 'question', undefined].includes(result?.ending)),
    );
    const hasRoom =
      working() < maxParallel(campaign) &&
      countsOf(campaign).cycles_completed < maxCycles(campaign) &&
      hasBudget;
    const hasLanded = (id: string) => objectives.some((each) => each.id === id && each.result?.commit);
    if (
      campaign.status === 'active' &&
      isSound &&
      hasRoom &&
      !campaign.plan?.outdated &&
      !campaign.proposed_plan
    )
      expect(objectives.filter(({ cycle, after }) => cycle === undefined && after.every(hasLanded))).toEqual(
        [],
      );
  }

  private advance(shape: Move['plan'], which: number, isPreview: boolean): void {
    this.step(true);
    const isBusy = [...this.cycles.values()].some((items) => !items.every(isSettled));
    if (
      isBusy ||
      underWay(this.campaign).length > 0 ||
      !['active', 'staged'].includes(this.campaign.status ?? 'staged')
    )
      return;
    const due = dueAdvanceId(this.campaign);
    // No plan is left with nothing under way and no advance to come.
    if (this.campaign.plan && !this.campaign.proposed_plan) expect(due).toBeDefined();
    if (due && !isPreview) {
      expect(this.advances).not.toContain(due);
      this.advances.add(due);
    }
    const campaign = recordArrival(this.campaign, { campaign: 'c', plan_only: isPreview }, this.now);
    const outcome =
      outcomeWithoutAgent(campaign, this.spend, isPreview) ?? this.form(campaign, shape, which, isPreview);
    if (outcome.decision === 'done')
      expect(
        campaign.plan?.objectives.filter((each) => each.result?.ending === 'question' && !each.answered) ??
          [],
      ).toEqual([]);
    this.seen.add(outcome.decision + ('objective_id' in outcome ? ' a question' : ''));
    this.campaign = applyOutcome(campaign, `evt_${this.now}`, outcome, [], this.now).campaign;
  }

  private form(campaign: Campaign, shape: Move['plan'], which: number, isPreview: boolean): Outcome {
    const { plan } = campaign;
    const isFinished = plan?.objectives.every(
      ({ id, cycle }) => cycle !== undefined && this.lastOf(id)?.state === 'landed',
    );
    const hasCause =
      plan?.outdated ||
      plan?.objectives.some(
        ({ result, answered }) => answered || !['landed', 'question', undefined].includes(result?.ending),
      );
    // A formation is paid for only when the plan is finished or has fallen short.
    if (plan && !isPreview) expect(Boolean(isFinished || hasCause)).toBe(true);
    const ids = shape.map(({ isReused }, place) => (isReused ? `o${place}` : `o${place}-${this.now}`));
    const objectives = shape.map(
      ({ mask }, place): Objective => ({
        id: ids[place] ?? '',
        project: mask % 2 ? 'p' : 'q',
        objective: `${ids[place]} of ${this.now}`,
        after: ids.slice(0, place).filter((_id, other) => (mask >> other) % 2 === 1 && mask % 3 > 0),
      }),
    );
    const answer: Outcome = which === 0 ? { decision: 'done', reason: 'r' } : advanceBy(objectives, 'r');
    return judgeAnswer(answer, campaign, { results: [], spend: this.spend, isPreview });
  }
}

test('no run of results, crashes, pauses, decisions and cancellations breaks the budget or the order of a plan', () => {
  const seen = new Set<string>();
  const limits = fc.record({
    max_parallel: fc.integer({ min: 1, max: 4 }),
    max_cycles: fc.integer({ min: 2, max: 25 }),
    max_tokens: fc.integer({ min: 30, max: 250 }),
  });
  fc.assert(
    fc.property(
      limits,
      fc.boolean(),
      fc.array(aMove, { minLength: 60, maxLength: 150 }),
      (budget, approve_plans, moves) => {
        const definition = {
          name: 'c',
          project: 'p',
          projects: ['q'],
          mission: 'm',
          done_evidence: [],
          authorized_by: 'owner',
        };
        const world = new World({ ...definition, budget, approve_plans }, seen);
        for (const move of moves)
          try {
            world.move(move);
          } catch (error) {
            if (!(error instanceof FoundryError)) throw error;
          }
      },
    ),
    { seed: 1, numRuns: 200 },
  );
  expect([...seen].sort()).toEqual([
    'advance',
    'beside a question',
    'done',
    'escalate',
    'escalate a question',
    'side by side',
    'stood_down',
  ]);
});
