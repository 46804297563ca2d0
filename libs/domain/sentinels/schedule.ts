import { CronExpressionParser } from 'cron-parser';
import { invalid, messageOf } from '../errors';
import { timestamp } from '../time';

export interface Schedule {
  cron: string;
  /** An IANA zone. Without one, the scheduler's local time. */
  tz?: string;
}

/** How far clocks are put back, somewhere. */
const CLOCK_SHIFTS_MS = [1_800_000, 3_600_000, 7_200_000];

function wallClock(timeZone: string | undefined): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat('en-GB', {
      timeZone: timeZone || undefined,
      dateStyle: 'short',
      timeStyle: 'medium',
    });
  } catch {
    throw invalid(`unknown time zone "${timeZone}"; use an IANA name such as Europe/Lisbon`);
  }
}

/** The first firing after `after`. A schedule with fixed hours fires once on a day whose clocks change. */
export function nextFiring({ cron, tz }: Schedule, after: number): number {
  const clock = wallClock(tz);
  const fields = cron.trim().split(/\s+/);
  const refusal = (why: string) =>
    invalid(
      `cron "${cron}" is not a schedule (${why}); write five fields like "0 9 * * 1", or six with seconds first`,
    );
  // The parser would take a short line for "every minute", and draws a new time for H at each reading.
  if (fields.length < 5 || fields.length > 6) throw refusal('wrong number of fields');
  if (/(^|[\s,])H/.test(cron)) throw refusal('H is not supported');
  try {
    const firings = CronExpressionParser.parse(fields.join(' '), {
      currentDate: new Date(after),
      tz: tz || undefined,
    });
    const isRepeatedHour = (time: number) =>
      CLOCK_SHIFTS_MS.some((shift) => clock.format(time - shift) === clock.format(time));
    for (;;) {
      const time = firings.next().getTime();
      if (fields.at(-4) === '*' || !isRepeatedHour(time)) return time;
    }
  } catch (error) {
    throw refusal(messageOf(error));
  }
}

const FIRINGS_SHOWN = 5;

export function comingFirings(schedule: Schedule, now: number): { times: string[]; tz: string } {
  let time = now;
  const times = Array.from({ length: FIRINGS_SHOWN }, () => {
    time = nextFiring(schedule, time);
    return timestamp(time);
  });
  return { times, tz: schedule.tz || wallClock(undefined).resolvedOptions().timeZone };
}
