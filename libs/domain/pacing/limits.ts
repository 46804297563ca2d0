import { parseDocument } from '../documents/json-document';
import type { Schema } from '../documents/schema';
import { LANES, type Lane } from '../work-items/work-item';

export interface PacingLimits {
  max_running: number;
  max_per_repository: number;
  lanes: Partial<Record<Lane, { max_running?: number }>>;
}

export const DEFAULT_LIMITS: PacingLimits = { max_running: 2, max_per_repository: 1, lanes: {} };

const COUNT: Schema = { type: 'integer', minimum: 0, maximum: 1_000_000 };
const LANE: Schema = { type: 'object', properties: { max_running: COUNT } };

const SCHEMA: Schema = {
  type: 'object',
  properties: {
    max_running: COUNT,
    max_per_repository: { ...COUNT, minimum: 1 },
    lanes: { type: 'object', properties: Object.fromEntries(LANES.map((lane) => [lane, LANE])) },
  },
};

export function parseLimits(file: string, bytes: Uint8Array): PacingLimits {
  return { ...DEFAULT_LIMITS, ...parseDocument<Partial<PacingLimits>>(file, bytes, SCHEMA) };
}

/** A lane's concurrency in Redis. It never drops below what already runs, or it would delay a takeover. */
export function laneConcurrency(limits: PacingLimits, lane: Lane, running: number): number {
  return Math.max(
    running,
    Math.min(limits.max_running, limits.lanes[lane]?.max_running ?? limits.max_running),
  );
}
