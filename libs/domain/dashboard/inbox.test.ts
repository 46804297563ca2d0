import { expect, test } from '@jest/globals';
import { describeRefusal } from '../sandbox/refusals';
import { choicesOf, reasonOf, refusedAccessOf, stateOf } from './item-wording';
import { type Standing, whatStopsWork } from './stops';

const CALM = {
  paused_lanes: [],
  running_items: [],
  waiting_items: [],
  provider_holds: [],
  problems: [],
  projects: [],
};
const pacing = (fields: Partial<Standing['pacing']>): Standing => ({ pacing: { ...CALM, ...fields } });
const waits = (reason: string, state = 'queued') => [{ lane: 'campaign', state, reason }];
const spent_today = {
  sessions: 1,
  input_tokens: 900,
  output_tokens: 100,
  usd: 2,
  basis: 'provider_reported',
};
const sentinel = { name: 'nightly', enabled: true, problem: '', refusal: 'there is no project "gone"' };
const NO_GPU = 'no worker has the label gpu';

test.each<[string, Standing, string[]]>([
  ['caps with room', pacing({ daily_usd: 3, daily_tokens: 1001, spent_today }), []],
  [
    'spent caps',
    pacing({ daily_usd: 2, daily_tokens: 1000, spent_today }),
    ['The daily cap of $2.00 is spent', 'The daily cap of 1,000 tokens is spent'],
  ],
  [
    'a pause that keeps nothing waiting',
    pacing({ paused_lanes: ['campaign'], waiting_items: waits('held', 'held') }),
    [],
  ],
  [
    'a pause behind another reason',
    pacing({ paused_lanes: ['campaign'], waiting_items: waits('repository busy: wi_1') }),
    ['The campaign lane is paused'],
  ],
  ['a busy host', pacing({ waiting_items: waits('workers at capacity 2/2') }), []],
  ['a low disk', pacing({ waiting_items: waits('low disk: 1 GB') }), ['1 item waits, and cannot start']],
  [
    'a missing label, told three times',
    {
      ...pacing({ waiting_items: waits(NO_GPU), running_items: waits(`its worker is gone, and ${NO_GPU}`) }),
      problems: [{ project: 'kiln', kind: 'workers', cause: NO_GPU, fix: 'start one' }],
    },
    ['2 items wait, and cannot start'],
  ],
  [
    'a broken file, told twice',
    {
      ...pacing({ problems: ['agents.json is cut short; mend it'] }),
      problems: [{ project: '', kind: 'agents', cause: 'agents.json is cut short', fix: 'mend it' }],
    },
    ['Settings cannot be read'],
  ],
  ['no worker', { notice: 'no worker is alive' }, ['No work can start']],
  [
    'an answer that failed',
    { unreadable: [undefined, 'sentinels.json is malformed'] },
    ['Settings cannot be read'],
  ],
  ['a refused sentinel', { sentinels: [sentinel] }, ['The sentinel nightly is refused whenever it fires']],
  ['one that is disabled', { sentinels: [{ ...sentinel, enabled: false }] }, []],
])('what stops work, given %s', (_case, standing, titles) =>
  expect(whatStopsWork(standing).map(({ title }) => title)).toEqual(titles),
);

const refusal = describeRefusal('kiln', { hosts: ['cdn.example.com'], ports: [5432] });
const stopped = { reason: 'stopped by operator', verdict: 'runner_error', failure_kind: 'stopped' };

test.each([
  [
    { ...stopped, state: 'preserved', preservation_ref: 'b' },
    'stopped',
    'Stopped by you, with its work kept.',
  ],
  [{ ...stopped, state: 'cancelled' }, 'stopped', 'Stopped by you, before it had any work.'],
  [
    { ...stopped, state: 'cancelled', reason: 'no --force', operator_action: { command: 'close' } },
    'cancelled',
    'no --force',
  ],
  [
    { state: 'needs_decision', verdict: 'blocked_on_decision', reason: 'keep --force?' },
    'needs_decision',
    'keep --force?',
  ],
  [
    { state: 'needs_decision', failure_kind: 'sandbox_refused', reason: `test failed, and ${refusal}` },
    'needs_decision',
    'test failed, and the sandbox refused cdn.example.com, port 5432 of this machine',
  ],
  [
    { state: 'preserved', verdict: 'remainder', reason: 'still to do: add --force; document it' },
    'preserved',
    'still to do: add --force; document it',
  ],
  [
    {
      state: 'landed',
      landed_commit: 'c',
      verdict: 'remainder',
      reason: 'landed as c; still to do: add --force',
    },
    'landed',
    'landed as c; still to do: add --force',
  ],
])('%j is %s, and reads %j', (fields, state, reason) => {
  const item = { options: [], ...fields };
  expect([stateOf(item), reasonOf(item)]).toEqual([state, reason]);
});

test("only Foundry's own verdict offers to open the sandbox, and only an agent's offers choices", () => {
  const item = { state: 'needs_decision', reason: refusal, options: ['allow it'] };
  const own = { ...item, failure_kind: 'sandbox_refused' };
  expect([refusedAccessOf(own), choicesOf(own)]).toEqual([{ hosts: ['cdn.example.com'], ports: [5432] }, []]);
  expect([refusedAccessOf(item), choicesOf(item)]).toEqual([undefined, ['allow it']]);
});
