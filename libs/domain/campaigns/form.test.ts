import { expect, test } from '@jest/globals';
import {
  type Definition,
  evidenceFields,
  newEvidenceField,
  optionalField,
  valuesOf,
  withValues,
} from './form';

const DEFINITION: Definition = {
  name: 'csv',
  project: 'kiln',
  mission: 'Export\r\nCSV\n',
  done_evidence: [
    { kind: 'review', statement: 'Reads well' },
    { kind: 'gate', command: 'make\nmake test', artifacts: ['out'] },
    { kind: 'gate', command: 'lint', required: false },
  ],
  intent_refs: ['RFC 4180'],
  escalation: ['A format\nwould change', 'Money'],
  budget: { max_usd: 5, max_cycles: 4, stages: { formation_prompt_bytes: 9000 } },
  agent_provider: 'codex',
  writable_repositories: ['kiln'],
};
const [review = '', make = '', lint = ''] = evidenceFields(DEFINITION).map(({ field }) => field);
const edited = (changes: object) => withValues(DEFINITION, { ...valuesOf(DEFINITION), ...changes });

test('a form that is sent as it was drawn changes nothing, whatever a browser makes of its lines', () => {
  expect(edited({ mission: 'Export\nCSV', [make]: 'make\r\nmake test' })).toStrictEqual(DEFINITION);
});

test('a change keeps what the form does not show, and what was not touched', () => {
  const changes = {
    [review]: ' ',
    [make]: 'make all',
    [optionalField(lint)]: undefined,
    [newEvidenceField('gate', 0)]: '',
    [newEvidenceField('review', 0)]: 'Has a guide',
    escalation: 'A format would change\n\n Time ',
    max_usd: '',
    max_tokens: '500',
    review: 'claude',
  };
  expect(edited(changes)).toEqual({
    ...DEFINITION,
    done_evidence: [
      { kind: 'gate', command: 'make all', artifacts: ['out'] },
      { kind: 'gate', command: 'lint', required: true },
      { kind: 'review', statement: 'Has a guide' },
    ],
    escalation: ['A format\nwould change', 'Time'],
    budget: { max_cycles: 4, max_tokens: 500, stages: { formation_prompt_bytes: 9000 } },
    providers: { review: 'claude' },
  });
});

test('a form with no gate and no statement is refused', () => {
  expect(() => edited({ [review]: '', [make]: '', [lint]: '' })).toThrow('give a gate or a review statement');
});
