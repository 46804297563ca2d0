import { applyEdits, modify, parse } from 'jsonc-parser';
import { decodeText } from '../documents/decode';
import { parseDocument } from '../documents/json-document';
import type { Schema } from '../documents/schema';
import { invalid } from '../errors';
import { numberAt, valueAt } from '../json';
import { choose } from '../registry/registration';
import { LANES, type Lane } from '../work-items/work-item';

export interface PacingLimits {
  max_running: number;
  max_per_repository: number;
  lanes: Partial<Record<Lane, { max_running?: number; starts_per_hour?: number }>>;
  daily_usd?: number;
  daily_tokens?: number;
}

export const DEFAULT_LIMITS: PacingLimits = { max_running: 2, max_per_repository: 1, lanes: {} };
export const HOUR_MS = 3_600_000;

const COUNT: Schema = { type: 'integer', minimum: 0, maximum: 1_000_000 };
const LANE_LIMITS = { max_running: COUNT, starts_per_hour: { ...COUNT, minimum: 1 } };
const HOST_LIMITS = {
  max_running: COUNT,
  max_per_repository: { ...COUNT, minimum: 1 },
  daily_usd: { type: 'number', minimum: 0 },
  daily_tokens: { type: 'integer', minimum: 0, maximum: Number.MAX_SAFE_INTEGER },
};

const SCHEMA: Schema = {
  type: 'object',
  properties: {
    ...HOST_LIMITS,
    lanes: {
      type: 'object',
      properties: Object.fromEntries(
        LANES.map((lane) => [lane, { type: 'object', properties: LANE_LIMITS }]),
      ),
    },
  },
};

export function parseLimits(file: string, bytes: Uint8Array): PacingLimits {
  return { ...DEFAULT_LIMITS, ...parseDocument<Partial<PacingLimits>>(file, bytes, SCHEMA) };
}

/** The limits while the file's `text` is malformed. A slip must not lift a cap on spending, but a lower one in it binds. */
export function limitsDespite(text: string, lastGood: PacingLimits): PacingLimits {
  const value: unknown = parse(text.trim());
  const cap = (key: 'daily_usd' | 'daily_tokens') => {
    const known = [numberAt(value, key), lastGood[key]].filter((each) => each !== undefined);
    return known.length > 0 ? Math.min(...known) : undefined;
  };
  return { ...lastGood, daily_usd: cap('daily_usd'), daily_tokens: cap('daily_tokens') };
}

export interface LimitChange {
  name: string;
  /** Empty for a limit of the whole host. */
  lane: string;
  /** Unset removes the limit. */
  value?: number;
}

/** The file's text with these changes, and with its comments and other keys as they were. */
export function withLimits(
  file: string,
  bytes: Uint8Array | undefined,
  changes: readonly LimitChange[],
): string {
  if (changes.length === 0) throw invalid('no limit was given; name one to change');
  let text = bytes ? decodeText(file, bytes) : '{\n  "version": 1\n}\n';
  for (const { name, lane, value } of changes) {
    const key = choose(lane ? 'lane limit' : 'limit', Object.keys(lane ? LANE_LIMITS : HOST_LIMITS), name);
    const path = lane ? ['lanes', choose('lane', LANES, lane), key] : [key];
    if (value !== undefined && !Number.isFinite(value)) throw invalid(`${key} is not a number; give one`);
    const present =
      valueAt(parseDocument(file, Buffer.from(text), { type: 'object' }), ...path) !== undefined;
    if (value === undefined && !present) continue;
    text = applyEdits(
      text,
      modify(text, path, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }),
    );
  }
  parseLimits(file, Buffer.from(text));
  return text;
}

/** A lane's concurrency in Redis. It never drops below what already runs, since a lower cap stops no run. */
export function laneConcurrency(limits: PacingLimits, lane: Lane, running: number): number {
  return Math.max(
    running,
    Math.min(limits.max_running, limits.lanes[lane]?.max_running ?? limits.max_running),
  );
}

/** An empty list, or `all`, means every lane. */
export function lanesNamed(names: readonly string[]): Lane[] {
  const chosen = names.map((name) => choose('lane', [...LANES, 'all'], name));
  return LANES.filter((lane) => names.length === 0 || chosen.includes('all') || chosen.includes(lane));
}
