import type { GateResult } from '#domain/gates/gate';
import { formatDuration } from '#domain/time';
import { colors, indent, mark, plain, plainLine } from '../output/terminal';

const SHOWN_FAILURE_LINES = 30;

/** A finished check, with the end of its output if it failed. */
export function describeCheck({ name, command, passed, required, duration_ms, output }: GateResult): string {
  const line = `  ${mark(passed)} ${plainLine(`${name}: ${command} (${formatDuration(duration_ms)}${required ? '' : ', optional'})`)}`;
  if (passed || !output) return line;
  return `${line}\n${colors.dim(indent(plain(output).split('\n').slice(-SHOWN_FAILURE_LINES).join('\n'), 6))}`;
}
