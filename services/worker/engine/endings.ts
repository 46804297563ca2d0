import { messageOf } from '#domain/errors';
import type { EventType, Payloads, WorkflowEnding } from '#domain/events/catalogue';
import { Stopped } from '#host/processes/supervision';
import { announce, type StepResult } from '#operations/engine/step';
import type { ItemRun } from './item-run';

/** The events whose payload is an ending, with nothing else required. */
type EndingEvent = {
  [T in EventType]: [WorkflowEnding, Payloads[T]] extends [Payloads[T], WorkflowEnding] ? T : never;
}[EventType];

/** How a workflow other than a task ends after an error, or a stop. */
export function failedEnding(run: ItemRun, error: unknown): WorkflowEnding {
  if (!(error instanceof Stopped)) return { success: false, summary: messageOf(error) };
  return { success: false, stopped: true, summary: run.stopRequest?.reason ?? 'stopped' };
}

/** The result of a workflow's last step, which its trace and its last event both tell. */
export function endWith<T extends EndingEvent>(event: T, ending: Payloads[T]): StepResult<WorkflowEnding> {
  return { ...announce(event, ending), success: ending.success, summary: ending.summary };
}

/** For `onFailure`. */
export const failsWith = (event: EndingEvent) => (run: ItemRun) => (error: unknown) =>
  endWith(event, failedEnding(run, error));
