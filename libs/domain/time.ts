import { invalid } from './errors';

const RFC_3339 = /^(\d{4}-\d\d-\d\d)[Tt ]\d\d:\d\d:\d\d(\.\d{1,9})?([Zz]|[+-]\d\d:\d\d)$/;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export const timestamp = (epochMs: number) => new Date(epochMs).toISOString();

export function parseTimestamp(text: string): number | undefined {
  const day = RFC_3339.exec(text)?.[1];
  const epochMs = Date.parse(text);
  if (day === undefined || Number.isNaN(epochMs)) return undefined;
  // Date.parse rolls 30 February over into March.
  return timestamp(Date.parse(day)).startsWith(day) ? epochMs : undefined;
}

const startOfUtcDay = (epochMs: number) => epochMs - (epochMs % 86_400_000);

/** Reads a date, an RFC 3339 time, or a span back from now such as `7d`. */
export function parseSince(what: string, text: string, now: number): number {
  const day = text.trim() === 'today' ? startOfUtcDay(now) : parseTimestamp(`${text.trim()}T00:00:00Z`);
  return Math.max(0, day ?? parseWhen(what, text, now, -1));
}

/** Reads an RFC 3339 time, or a span from now such as `10m`. */
export function parseWhen(what: string, text: string, now: number, direction: 1 | -1 = 1): number {
  const span = /^(\d{1,6})([smhd])$/.exec(text.trim());
  const epochMs = span
    ? now + direction * Number(span[1]) * (UNIT_MS[span[2] ?? ''] ?? 0)
    : parseTimestamp(text.trim());
  if (epochMs === undefined) {
    throw invalid(`${what} "${text}" is not a time; write 45s, 10m, 3h, 2d or 2030-01-31T09:00:00Z`);
  }
  return epochMs;
}

/** Orders stored times, whose fractions may be finer than a millisecond. A missing time is earliest. */
export function compareTimes(a: string | undefined, b: string | undefined): number {
  const epochMs = (time = '') => Date.parse(time) || 0;
  const finer = (time = '') => Number(`0.${/\.\d{3}(\d+)/.exec(time)?.[1] ?? 0}`);
  return epochMs(a) - epochMs(b) || finer(a) - finer(b);
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 60_000) return `${Number((ms / 1000).toFixed(1))}s`;
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return `${minutes}m ${Math.floor((ms % 60_000) / 1000)}s`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

const AGO_UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

export function ago(time: string | undefined, now: number): string {
  const seconds = (now - Date.parse(time ?? '')) / 1000;
  if (Number.isNaN(seconds)) return '';
  const unit = AGO_UNITS.find(([, size]) => seconds >= size);
  return unit ? `${Math.floor(seconds / unit[1])}${unit[0]} ago` : 'just now';
}
