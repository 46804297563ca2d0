import { expect, test } from '@jest/globals';
import { anEvent, NOW } from '#test/records';
import { stampEvent } from './event';
import { parseTraceParent } from './trace-parent';

const trigger = anEvent({
  throttle: 'dry_run',
  gather_id: 'gth_1',
  source: { kind: 'sentinel', ref: 'nightly' },
  parent_span_id: 'outer',
});

test("an ordinary event inherits from its trigger and stays in the trigger's span", () => {
  const { trace_id, span_id, source } = trigger;
  expect(stampEvent({ event_type: 'task_reviewed', payload: {} }, trigger, NOW, 'block')).toMatchObject({
    trace_id,
    span_id,
    source,
    parent_span_id: 'outer',
    causation_id: trigger.id,
    gather_id: 'gth_1',
    throttle: 'dry_run',
  });
});

test('an opener gets a span under the emitting block, and what it sets itself is kept', () => {
  const opener = stampEvent(
    { event_type: 'execution_requested', project: 'other', gather_id: 'gth_2', payload: {} },
    trigger,
    NOW,
    'block',
  );
  expect(opener).toMatchObject({ parent_span_id: 'block', project: 'other', gather_id: 'gth_2' });
  expect(opener.span_id).not.toBe(trigger.span_id);
});

test.each(['', 'junk', `00-${'0'.repeat(32)}-${'b'.repeat(16)}-01`])(
  'the traceparent %j is ignored',
  (header) => {
    expect(parseTraceParent(header)).toBeUndefined();
  },
);
