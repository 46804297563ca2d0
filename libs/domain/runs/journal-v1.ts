// The migration of version 1 journals. They kept blocks by position, and a block's only result was its events.
import type { FoundryEvent } from '../events/event';
import { isObject } from '../json';
import { type StepEnd, type StepEntry, type StepRecord, stepKey, stepLabel } from './journal';
import type { BlockExecution, BlockStart } from './trace';

export type EntryV1 =
  | { type: 'block_started'; position: number; start: BlockStart }
  | { type: 'step'; key: string; value: unknown }
  | { type: 'block_completed'; position: number; execution: BlockExecution; at: string };

export const isEntryV1 = (entry: { type: string }): entry is EntryV1 =>
  ['block_started', 'step', 'block_completed'].includes(entry.type);

/** The event with which each block went on to the next. If it emitted another, it had thrown. */
const WENT_ON_WITH: Record<string, string> = {
  'Resolve Gates': 'gate_resolution_completed',
  'Find Agent': 'agent_resolved',
  'Prepare Worktree': 'worktree_prepared',
  'Run Setup': 'task_run_started',
  'Execute Task': 'execution_completed',
  'Run Flow': 'execution_completed',
  'Verify Gates': 'gate_verification_completed',
  'Request Repair': 'retry_requested',
  'Gather Projects': 'maintenance_cycle_completed',
  'Observe Commits': 'commits_observed',
  'Observe Operations': 'ops_observed',
  'Observe Supply Chain': 'supply_chain_scanned',
};

/** The value that a step returns, where the block emitted these events. */
function stepValue([first, second]: readonly FoundryEvent[]): unknown {
  switch (first?.event_type) {
    case 'execution_completed':
      return { ...(isObject(first.payload) && first.payload), verdict: second?.payload };
    case 'task_run_completed':
      return { result: first.payload };
    case 'campaign_formation_requested':
      return undefined;
    case 'project_validation_completed':
      return second?.payload;
    default:
      return first?.payload;
  }
}

/** `steps` are the run's steps before this entry, and `events` its events up to and with it. */
export function fromV1(
  entry: EntryV1,
  steps: readonly StepRecord[],
  events: readonly FoundryEvent[],
): StepEntry {
  if (entry.type === 'block_started') {
    const { block_name: name, ...start } = entry.start;
    const key = stepKey(name, 1 + steps.filter((step) => step.name === name).length);
    // The same label, so that a process which is still running is found in its folder.
    return { type: 'step_started', key, name, label: stepLabel(name, entry.position), ...start };
  }
  // Blocks ran one at a time, so anything else belongs to the last that started.
  const key = steps.at(-1)?.key ?? '';
  if (entry.type === 'step')
    return { type: 'part', key, name: entry.key.slice(entry.key.indexOf('/') + 1), value: entry.value };
  const { block_name, raw_output, exit_code, success, summary, audit_artifacts, emitted_event_ids } =
    entry.execution;
  const emitted = events.filter(({ id }) => emitted_event_ids.includes(id));
  const expected = WENT_ON_WITH[block_name];
  const end: StepEnd = {
    key,
    value: stepValue(emitted),
    failed: (expected !== undefined && emitted[0]?.event_type !== expected) || undefined,
    success,
    summary,
    raw_output: raw_output ?? undefined,
    exit_code: exit_code ?? undefined,
    audit_artifacts,
    emitted_event_ids,
    at: entry.at,
  };
  return { type: 'step_ended', ...end };
}
