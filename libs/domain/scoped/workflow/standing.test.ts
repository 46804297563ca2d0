import { expect, test } from '@jest/globals';
import { checkPlace, type LedgerRecord, parseRecord } from './records';
import { gateOf, standingsOf } from './standing';

const COMMON = {
  title: 'A record',
  source: { kind: 'owner', ref: 'a call', observed_at: '2030-01-05' },
  basis: 'observed',
  status: 'accepted',
  method: 'command',
};
const criterion = (id: string, more = {}) => ({
  id,
  kind: 'criterion',
  stage: 'build',
  required: true,
  expected: 'It starts',
  ...more,
});
const evidence = (id: string, claim: string, about: string, more = {}) => ({
  id,
  kind: 'evidence',
  claim,
  criterion: about,
  artifact: 'out.log',
  observed: 'Seen',
  ...more,
});

function standings(...given: object[]) {
  const records = new Map<string, LedgerRecord>();
  for (const fields of given) {
    const record = parseRecord('the record', { ...COMMON, ...fields });
    checkPlace('the record', record, records);
    records.set(record.id, record);
  }
  return standingsOf([...records.values()], () => 'now', Date.parse('2030-02-01'));
}

const REWORDED = criterion('C2', { supersedes: 'C1' });
const FAILED = evidence('F', 'fail', 'C1');

test.each<[string, string, object[]]>([
  ['a pass', 'pass', [evidence('E', 'pass', 'C1')]],
  ['a pass that expires later', 'pass', [evidence('E', 'pass', 'C1', { expires_at: '2030-02-02' })]],
  ['a pass of the wording before', 'unverified', [evidence('E', 'pass', 'C1'), REWORDED]],
  [
    'an optional failure',
    'pass',
    [evidence('E', 'pass', 'C1'), criterion('O', { required: false }), evidence('F', 'fail', 'O')],
  ],
  ['an expired failure', 'fail', [{ ...FAILED, expires_at: '2030-01-06' }, evidence('E', 'pass', 'C1')]],
  ['a failure of the wording before', 'fail', [FAILED, REWORDED, evidence('E', 'pass', 'C2')]],
  ['that failure superseded', 'pass', [FAILED, REWORDED, evidence('E', 'pass', 'C2', { supersedes: 'F' })]],
  ['a failure that a proposed criterion would reword', 'fail', [FAILED, { ...REWORDED, status: 'proposed' }]],
])('%s gives %s', (_name, status, records) => {
  expect(gateOf(standings(criterion('C1'), ...records), ' Build').status).toBe(status);
});

test('evidence of something else cannot supersede a failure', () => {
  const other = evidence('E', 'pass', 'C2', { supersedes: 'F' });
  expect(() => standings(criterion('C1'), criterion('C2'), FAILED, other)).toThrow('F is evidence for C1');
});

test('staleness passes along references', () => {
  const changed = criterion('A', { inputs: [{ path: 'a.txt', sha256: 'then' }] });
  const chain = standings(
    changed,
    criterion('B', { references: ['A'] }),
    criterion('C', { references: ['B'] }),
  );
  expect(chain.map(({ reason }) => reason)).toEqual([
    'a.txt has changed',
    'it rests on A, which is stale',
    'it rests on B, which is stale',
  ]);
});
