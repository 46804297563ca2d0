// What one try of a campaign's done gates says about the gates themselves.

import type { GateResult } from '../gates/gate';
import { plural } from '../text';
import { ABSENT_ARTIFACTS } from './done-gates';

/** The payload of a `validation_requested` that tries a campaign's gates, and not its project's checks. */
export const trialRequest = (campaign: string) => ({ done_gates_of: campaign });
export const trialObjective = (campaign: string) => `Try the done gates of ${campaign}`;

export interface TriedGate extends GateResult {
  state: 'green' | 'red' | 'looks wrong';
  doubt?: string;
}

/** The output counts even if the gate passed, since `!` and a pipe hide a command's failure. */
function doubtAbout({ passed, exit_code, output, refused }: GateResult): string | undefined {
  const shellSaid = (words: string) => new RegExp(`^(\\S*/)?(ba|da)?sh: .*(${words})`, 'im').test(output);
  if (output.startsWith(ABSENT_ARTIFACTS)) return undefined;
  if (shellSaid('syntax error|unexpected EOF|bad substitution')) return 'the shell cannot parse it';
  if (shellSaid("can't cd to|cd: ")) return 'a folder is missing';
  if (exit_code === 127 || shellSaid('not found$')) return 'a command was not found';
  if (exit_code === 126) return 'a command is not executable';
  if (refused && !passed) return 'its sandbox refused something';
  if (exit_code === -1) return output.trim().split('\n').at(-1)?.replace(/\.$/, '') || 'it did not finish';
  if (passed && /: No such file or directory$/m.test(output))
    return 'it passed, but a file or folder that it names is missing';
  return undefined;
}

export function judgeTrial(results: readonly GateResult[], { hasBegun }: { hasBegun: boolean }) {
  const gates = results.map((result): TriedGate => {
    const doubt = doubtAbout(result);
    return { ...result, doubt, state: doubt ? 'looks wrong' : result.passed ? 'green' : 'red' };
  });
  const count = (state: TriedGate['state']) => gates.filter((gate) => gate.state === state).length;
  const [green, red, wrong] = [count('green'), count('red'), count('looks wrong')];
  const provesNothing = !hasBegun && green > 0 && green === gates.length;
  const counts = [
    green > 0 && `${green} green`,
    red > 0 && `${red} red${hasBegun ? '' : ', as is usual before the work'}`,
    wrong > 0 && `${wrong} ${wrong === 1 ? 'looks' : 'look'} wrong`,
  ];
  const summary = provesNothing
    ? 'every gate is green before any work, so none can show that the mission is done'
    : gates.length === 0
      ? 'it has no gate to try'
      : `${plural(gates.length, 'gate')}: ${counts.filter(Boolean).join('; ')}`;
  return { gates, summary, looksWrong: provesNothing || wrong > 0 };
}
