import { expect, test } from '@jest/globals';
import { anItem, NOW } from '#test/records';
import { settle } from './lifecycle';
import { withoutDue } from './memory-due';
import { landThrough, supersede } from './reconciliation';

const defect = { diagnosis: 'It drops a row' };
const preserved = settle(
  anItem('wi_1', { memory_loop: 'loop_1' }),
  { state: 'preserved', reason: '', defect },
  NOW,
).item;

test('an open item keeps its claim, and a defect that is still owed outlasts its closing', () => {
  expect(preserved.memory_due).toEqual({ defect });
  const closed = settle(preserved, { state: 'cancelled', reason: '' }, NOW).item;
  expect(closed.memory_due).toEqual({ defect, claim: true });
  expect(withoutDue(closed, { defect }).memory_due).toEqual({ claim: true });
  expect(withoutDue(closed, { defect, claim: true }).memory_due).toBeUndefined();
});

test('work found on trunk is a landing, but not work that a later item landed, nor a workflow', () => {
  expect(supersede(preserved, 'abc', '', NOW).item.memory_due?.landing).toBe(true);
  expect(landThrough(preserved, anItem('wi_2'), 'abc', NOW).item.memory_due).toEqual({ defect, claim: true });
  expect(supersede(anItem('wi_3', { kind: 'workflow' }), 'abc', '', NOW).item.memory_due).toBeUndefined();
});
