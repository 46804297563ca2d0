// A project's settings as a person gives them, on the command line or in the dashboard.

import { ACTIONS, type Action } from './project';

/** Stored when no agent is named or found, so that the project follows the daemon's default. */
export const DEFAULT_AGENT = 'default';

export function parseCheck(text: string, index: number) {
  const [, name = index === 0 ? 'check' : `check-${index + 1}`, command = text] =
    /^([\w-]+): +(.+)$/s.exec(text) ?? [];
  return { name, command, required: true };
}

/** GitHub takes uploads under any account, so no sandbox reaches it unasked. */
export const usesGradleWrapper = (checks: readonly { command: string }[]) =>
  checks.some(({ command }) => command.includes('./gradlew'));

type Given = Partial<
  Record<Action, boolean> &
    Record<'skip' | 'reviewer' | 'notes' | 'github_api', string> &
    Record<'checks' | 'copy' | 'labels' | 'setup' | 'setup_inputs', readonly unknown[]> & {
      timeout_secs: number;
    }
>;

/** An edit leaves alone what is empty, 0 or false, so what was given as such needs its `clear_` flag. */
export const clearingFlags = (given: Given) => ({
  ...Object.fromEntries(ACTIONS.map((action) => [`clear_${action}`, given[action] === false])),
  clear_skip: given.skip === '',
  clear_reviewer: given.reviewer === '',
  clear_notes: given.notes === '',
  clear_timeout: given.timeout_secs === 0,
  clear_checks: given.checks?.length === 0,
  clear_copy: given.copy?.length === 0,
  clear_github_api: given.github_api === '',
  clear_labels: given.labels?.length === 0,
  clear_setup: given.setup?.length === 0,
  clear_setup_inputs: given.setup_inputs?.length === 0,
});
