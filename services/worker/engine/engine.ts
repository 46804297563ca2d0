import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, messageOf } from '#domain/errors';
import type { KnownEvent } from '#domain/events/catalogue';
import { type FoundryEvent, isWorkflowRoot, stampEvent } from '#domain/events/event';
import { newSpanId } from '#domain/ids';
import { isOneOf } from '#domain/json';
import { crashReason, killsItsWorker } from '#domain/runs/crashes';
import type { BlockExecution, BlockStart } from '#domain/runs/journal';
import { oneLine } from '#domain/text';
import { timestamp } from '#domain/time';
import { Stopped } from '#host/processes/supervision';
import { Superseded } from '#stores/runs/run-journal';
import { type Block, type BlockResult, BlockScope } from './block';
import { Awaiting, Deferred, HandedOver, KillsItsWorker, type Run } from './run';

/** Offers each event to the blocks in turn, until none remains. A block that the journal has is not run again. */
export async function runChain(run: Run, blocks: readonly Block[]): Promise<void> {
  const { history } = run.journal;
  const pending = [run.root];
  for (const trigger of pending) {
    for (const block of blocks) {
      if (
        !isOneOf(block.consumes, trigger.event_type) ||
        block.accepts?.(trigger as KnownEvent, run) === false
      )
        continue;
      const done = history.completed.find(
        ({ execution }) => execution.trigger_event_id === trigger.id && execution.block_name === block.name,
      );
      const { emitted_event_ids } = done?.execution ?? (await runBlock(run, block, trigger));
      // A root that a block emits is no part of this run: it becomes an item when this one settles.
      pending.push(
        ...history.events.filter((event) => emitted_event_ids.includes(event.id) && !isWorkflowRoot(event)),
      );
    }
  }
  await run.journal.flush();
}

async function runBlock(run: Run, block: Block, trigger: FoundryEvent): Promise<BlockExecution> {
  run.checkpoint();
  const position = run.journal.history.completed.length;
  const start = run.journal.history.started[position] ?? (await recordStart(run, block, trigger, position));
  const key = `${String(position).padStart(2, '0')}-${block.name.toLowerCase().replaceAll(' ', '-')}`;
  const scopeOf = (retry: number) =>
    new BlockScope(run, trigger, retry === 0 ? key : `${key}-retry${retry}`, start.span_id);

  const result = await (killsItsWorker(run.journal.history.crashes)
    ? giveUp(block, scopeOf(0))
    : resultOf(block, trigger, scopeOf));
  const emitted = scopeOf(0).stamp(result.events);
  const now = Date.now();
  const execution: BlockExecution = {
    block_name: block.name,
    trigger_event_id: trigger.id,
    summary: oneLine(result.summary),
    success: result.success,
    duration_ms: Math.max(0, now - Date.parse(start.started_at)),
    trigger_payload: trigger.payload,
    emitted_event_ids: emitted.map(({ id }) => id),
    emitted_payloads: emitted.map(({ payload }) => payload),
    raw_output: result.raw_output ?? null,
    exit_code: result.exit_code ?? null,
    audit_artifacts: result.audit_artifacts ?? [],
    span_id: start.span_id,
    parent_span_id: trigger.span_id,
  };
  const { success, summary, duration_ms } = execution;
  const completed = marker('block_completed', start, trigger, { success, summary, duration_ms });
  await run.record({ type: 'block_completed', position, execution, at: timestamp(now) }, [
    completed,
    ...emitted,
  ]);
  return execution;
}

async function recordStart(
  run: Run,
  block: Block,
  trigger: FoundryEvent,
  position: number,
): Promise<BlockStart> {
  const start = { block_name: block.name, span_id: newSpanId(), started_at: timestamp(Date.now()) };
  await run.record({ type: 'block_started', position, start }, [marker('block_started', start, trigger, {})]);
  return start;
}

function marker(
  event_type: string,
  { block_name, span_id }: BlockStart,
  trigger: FoundryEvent,
  details: object,
): FoundryEvent {
  const payload = { block_name, trigger_event_id: trigger.id, ...details };
  return stampEvent({ event_type, span_id, parent_span_id: trigger.span_id, payload }, trigger, Date.now());
}

async function resultOf(
  block: Block,
  trigger: FoundryEvent,
  scopeOf: (retry: number) => BlockScope,
): Promise<BlockResult> {
  if (block.kind === 'mutator' && trigger.throttle === 'dry_run') {
    const execute = async (scope: BlockScope) => ({
      success: true,
      summary: 'simulated (dry run)',
      events: block.simulate(scope),
    });
    return tryBlock({ ...block, execute }, scopeOf(0));
  }
  const { max_retries = 0, backoff_ms = 0 } = block.retry ?? {};
  for (let retry = 0; retry < max_retries; retry++) {
    const scope = scopeOf(retry);
    // Earlier tries must not emit failure events, since a retry may still succeed.
    const result = await scope.step('result', () => tryBlock({ ...block, afterError: () => [] }, scope));
    if (result.success) return result;
    await sleep(backoff_ms);
  }
  return tryBlock(block, scopeOf(max_retries));
}

/** Ends the block as if it had failed, so that the rest of the chain still keeps the work. */
function giveUp(block: Block, scope: BlockScope): Promise<BlockResult> {
  const execute = async () => {
    await scope.run.endProcesses();
    throw new KillsItsWorker(crashReason(scope.run.journal.history.crashes, block.name));
  };
  return tryBlock({ ...block, execute }, scope);
}

async function tryBlock(block: Block, scope: BlockScope): Promise<BlockResult> {
  try {
    return await block.execute(scope);
  } catch (thrown) {
    // A run that its owner has stopped does not go back to the queue.
    const error = thrown instanceof Deferred && scope.run.stopRequest ? new Stopped() : thrown;
    if (interruptsRun(error)) throw error;
    scope.checkpoint();
    return {
      success: false,
      summary: messageOf(error) || 'stopped',
      events: await block.afterError(scope, error),
    };
  }
}

/** Trouble that says nothing about the work. The block is left unfinished, to be carried on later. */
export function interruptsRun(error: unknown): boolean {
  const lettingGo = [Superseded, HandedOver, Deferred, Awaiting].some((type) => error instanceof type);
  return (
    lettingGo || hasCode(error, 'UNAVAILABLE', 'INTERNAL', 'ENOSPC', 'EDQUOT', 'EIO', 'EMFILE', 'EAGAIN')
  );
}
