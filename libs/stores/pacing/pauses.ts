import type { JsonObject } from '#domain/json';
import { isOneOf } from '#domain/json';
import { LANES, type Lane } from '#domain/work-items/work-item';
import { malformed } from '../files/json-store';

export function pausedLanesIn(path: string, { paused = [] }: JsonObject): Lane[] {
  if (!Array.isArray(paused) || !paused.every((lane) => isOneOf(LANES, lane)))
    throw malformed(path, '"paused" is not a list of lanes');
  return LANES.filter((lane) => paused.includes(lane));
}
