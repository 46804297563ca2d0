import { setImmediate as nextTurn } from 'node:timers/promises';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { totalSpend } from '#domain/agents/cost';
import { payloadsOf } from '#domain/events/catalogue';
import type { FoundryEvent, LogOffsets } from '#domain/events/event';
import { textAt } from '#domain/json';
import { tokensOf } from '#domain/spend/describe';
import { isLandedThrough } from '#domain/work-items/reconciliation';
import { isSettled, isTerminal, LANES, STATES } from '#domain/work-items/work-item';
import { pacingStatus } from '#operations/pacing/controls';
import type { ServiceContext } from '#operations/service';
import { listWorkers } from '#operations/workers/workers';

const WAIT_BUCKETS = [0.1, 1, 10, 60, 300, 1800, 3600, 14_400, 86_400];

/** Gauges are read from the files at each scrape. Counters follow the log from the API's start, so they cover every worker. */
export class Metrics {
  private readonly registry = new Registry();
  readonly contentType = this.registry.contentType;
  /** When each item that has yet to start was submitted. */
  private readonly submitted = new Map<string, number>();
  private reading: Promise<unknown> = Promise.resolve();

  private readonly named = (name: string, help: string, ...labelNames: string[]) => ({
    name: `foundry_${name}`,
    help,
    labelNames,
    registers: [this.registry],
  });
  private readonly gauges = {
    depth: new Gauge(this.named('lane_items', 'Items that wait, run or need their owner', 'lane', 'state')),
    wait: new Gauge(this.named('lane_oldest_wait_seconds', 'The age of the oldest queued item', 'lane')),
    paused: new Gauge(this.named('lane_paused', '1 while the lane starts nothing', 'lane')),
    workers: new Gauge(this.named('workers', 'Workers, by whether their heartbeat is heard', 'state')),
    held: new Gauge(
      this.named('provider_held', '1 for a provider that launches nothing', 'provider', 'kind'),
    ),
    today: new Gauge(this.named('spend_today', 'Known spend since midnight UTC', 'unit')),
    cap: new Gauge(this.named('spend_daily_cap', 'The daily cap, where one is set', 'unit')),
    redis: new Gauge(this.named('redis_up', '1 while Redis answers')),
  };
  private readonly waits = new Histogram({
    ...this.named('lane_wait_seconds', 'From submission to the first start', 'lane'),
    buckets: WAIT_BUCKETS,
  });
  private readonly outcomes = new Counter(
    this.named('outcomes_total', 'Items that settled', 'lane', 'state'),
  );
  private readonly sessions = new Counter(
    this.named('agent_sessions_total', 'Agent sessions that ended', 'status', 'cost_basis'),
  );
  private readonly spend = new Counter(
    this.named('spend_total', "Known spend of queued work's sessions", 'unit'),
  );
  private readonly recoveries = new Counter(
    this.named('recoveries_total', 'Runs taken over from a lost worker'),
  );

  constructor(
    private readonly context: ServiceContext,
    private cursor: LogOffsets,
  ) {
    for (const lane of LANES) {
      this.waits.zero({ lane });
      for (const state of STATES) if (isSettled({ state })) this.outcomes.inc({ lane, state }, 0);
    }
  }

  scrape(): Promise<string> {
    // In turn, so that two scrapers never count one event twice.
    const scraping = this.reading.then(async () => {
      let count = 0;
      for (const { event, cursor } of this.context.log.read(this.cursor)) {
        this.count(event);
        this.cursor = cursor;
        if (++count % 1000 === 0) await nextTurn();
      }
      this.gauge();
      return this.registry.metrics();
    });
    this.reading = scraping.catch(() => {});
    return scraping;
  }

  private count(event: FoundryEvent): void {
    const [id = '', lane, state] = ['item_id', 'lane', 'state'].map((key) => textAt(event.payload, key));
    const { event_type, occurred_at } = event;
    if (event_type === 'work_item_taken_over') this.recoveries.inc();
    else if (event_type === 'work_item_submitted') this.submitted.set(id, Date.parse(occurred_at));
    else if (lane && event_type === 'work_item_started') {
      const since = this.submitted.get(id);
      if (since) this.waits.observe({ lane }, Math.max(0, Date.parse(occurred_at) - since) / 1000);
      this.submitted.delete(id);
    } else if (lane && state && ['work_item_settled', 'work_item_cancelled'].includes(event_type)) {
      const withoutCommit =
        state === 'landed' &&
        (isLandedThrough(event.payload) || !textAt(event.payload, 'disposition', 'landed_commit'));
      this.outcomes.inc({ lane, state: withoutCommit ? 'done' : state });
      this.submitted.delete(id);
    }
    // Any client can log an event of this type, so its payload may be anything.
    for (const ended of payloadsOf([event], 'agent_session_ended').filter((each) =>
      textAt(each, 'cost', 'basis'),
    )) {
      const { usd = 0, input_tokens = 0, output_tokens = 0 } = totalSpend([ended]) ?? {};
      this.sessions.inc({ status: ended.status, cost_basis: ended.cost.basis });
      for (const [unit, amount] of Object.entries({ usd, tokens: input_tokens + output_tokens }))
        if (Number.isFinite(amount) && amount >= 0) this.spend.inc({ unit }, amount);
    }
  }

  private gauge(): void {
    const { context, gauges } = this;
    for (const gauge of Object.values(gauges)) gauge.reset();
    const items = context.ledger.read((ledger) => ledger.unfinished());
    const { paused, holds, spentToday, limits } = pacingStatus(context);
    for (const lane of LANES) {
      const having = (state: string) => items.filter((item) => item.lane === lane && item.state === state);
      for (const state of STATES)
        if (!isTerminal({ state })) gauges.depth.set({ lane, state }, having(state).length);
      const oldest = having('queued').reduce(
        (least, item) => Math.min(least, Date.parse(item.submitted_at)),
        Date.now(),
      );
      gauges.wait.set({ lane }, Math.max(0, Date.now() - oldest) / 1000);
      gauges.paused.set({ lane }, Number(paused.includes(lane)));
    }
    const { workers } = listWorkers(context);
    for (const state of ['alive', 'silent'])
      gauges.workers.set({ state }, workers.filter((each) => each.state === state).length);
    for (const [provider, hold] of Object.entries(holds))
      if (hold) gauges.held.set({ provider, kind: hold.kind }, 1);
    gauges.today.set({ unit: 'usd' }, spentToday?.usd ?? 0);
    gauges.today.set({ unit: 'tokens' }, tokensOf(spentToday));
    for (const [unit, cap] of Object.entries({ usd: limits.daily_usd, tokens: limits.daily_tokens }))
      if (cap !== undefined) gauges.cap.set({ unit }, cap);
    gauges.redis.set(Number(context.wakeups.redisIsUp));
  }
}
