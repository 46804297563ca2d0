import { listOf, oneOf, record, type Schema, text } from '../documents/schema';
import { FINDING_CLASSES, OUTCOMES, SEVERITIES } from './records';

// The arguments that several calls share. Agents read the descriptions.

export const optionalText = (description: string): Schema => ({ type: 'string', description });
export const name = (description: string): Schema => ({ ...text(description), maxLength: 200 });

/** The schema of a call, from its required and optional arguments. */
export const takes = record;

export const refs = (description: string): Schema => ({
  ...listOf({ type: 'string' }),
  maxItems: 100,
  description,
});

export const project_key = text("The project's key.");
export const agent_name: Schema = { ...name('Which agent you are.'), default: 'claude_code' };
export const loop_id = text('The id of a loop.');
export const decision_id = text('The id of a decision.');
export const finding_id = text('The id of a finding.');
export const reason = optionalText('Why.');
export const severity = oneOf(SEVERITIES);
export const finding_class = oneOf(
  FINDING_CLASSES,
  'A gap is something missing; a caveat limits what can be relied on.',
);
export const evidence_refs = refs('Each is <kind>:<id>, such as the receipt:rcp_… that run_checks returns.');

export const markingOptions = {
  reason,
  corrected_rule: optionalText('What to do instead. Later agents are shown this.'),
  evidence_refs,
  severity,
  applies_to: {
    type: ['array', 'string'],
    items: { type: 'string' },
    description: 'The paths or subjects that the rule covers.',
  },
} satisfies Record<string, Schema>;
export const marking = { decision_id, outcome: oneOf(OUTCOMES) };
