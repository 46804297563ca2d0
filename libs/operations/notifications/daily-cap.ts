import { spentCaps } from '#domain/dashboard/stops';
import { SYSTEM_PROJECT } from '#domain/events/event';
import { timestamp } from '#domain/time';
import type { Context } from '../context';
import { emit } from '../events/emit';
import { spentToday } from '../spend/spend';

/** Logs that a daily cap is spent: once for each day and each value of the cap, however many schedulers look. */
export class DailyCapMonitor {
  private readonly announced = new Set<string>();

  constructor(private readonly context: Context) {}

  async look(): Promise<void> {
    const [limits, now] = [this.context.settings.limits(), Date.now()];
    if ((limits.daily_usd ?? limits.daily_tokens) === undefined) return;
    const day = timestamp(now).slice(0, 10);
    for (const { subject, title } of spentCaps({ ...limits, spent_today: spentToday(this.context, now) })) {
      const idempotencyKey = `${day}: ${title}`;
      if (this.announced.has(idempotencyKey)) continue;
      await emit(this.context, {
        eventType: 'daily_cap_spent',
        project: SYSTEM_PROJECT,
        throttle: 'full',
        payloadJson: JSON.stringify({ day, cap: subject, summary: title }),
        idempotencyKey,
      });
      this.announced.add(idempotencyKey);
    }
  }
}
