import { type GateResult, summarizeResults } from '#domain/gates/gate';
import type { CheckProgress } from '#host/gates/check-in-place';

export const describeProgress = ({ gate, index, total, result }: CheckProgress) =>
  `${index + 1}/${total}: ${result ? summarizeResults([result]) : `running ${gate.name}`}`;

export function shownCheck({ name, command, required, passed, exit_code, duration_ms, output }: GateResult) {
  return { name, command, required, passed, exit_code, duration_ms, ...(!passed && { output }) };
}
