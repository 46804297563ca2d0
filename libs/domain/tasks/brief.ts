import { fenced } from './prompts';
import type { TaskRequest } from './request';

/** The objective, with what a resumed task inherits. The agent and its reviewer get the same. */
export function briefOf({ prompt, earlier_outcome, owner_notes = [], base_ref }: TaskRequest): string {
  const where = base_ref ? ' Its work is carried into this one.' : '';
  return [
    prompt,
    earlier_outcome &&
      `## Earlier attempt\n\nAn earlier attempt ended as follows.${where}\n\n${fenced(earlier_outcome)}`,
    owner_notes.length > 0 &&
      `## From the owner\n\nThese bind you, and a later one overrides an earlier.\n\n${owner_notes.map(fenced).join('\n\n')}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
