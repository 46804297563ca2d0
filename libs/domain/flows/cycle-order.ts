import { declared } from '../graph/rows';
import type { FlowConfig } from './config/config';
import type { FlowRun } from './request';

/** The cycles that may follow those that are `done`, best first. None runs twice. */
export function cyclesInLine(config: FlowConfig, request: FlowRun, done: readonly string[]): string[] {
  const flow = declared(config.flows, 'flow', request.flow);
  const members = flow.cycles.map(({ id }) => id);
  const candidates =
    done.length === 0
      ? [...flow.startingCycles, ...members]
      : done.flatMap((id) => config.cycles.get(id)?.targets ?? []);
  return candidates.filter((id) => members.includes(id) && !done.includes(id));
}
