const TAIL_LINES = 200;

/** Lines can be any length, so each stream is bounded in bytes as well. */
export const TAIL_BYTES_PER_STREAM = 16 * 1024;

/** The last 200 lines of a command's output. Either stream may use what the other leaves. */
export function outputTail(stdout: string, stderr: string): string {
  const linesOf = (text: string) => (text.trim() === '' ? [] : text.trimEnd().split('\n'));
  const out = linesOf(stdout);
  const err = linesOf(stderr);
  const errShare = Math.min(err.length, Math.max(TAIL_LINES / 2, TAIL_LINES - out.length));
  const outShare = Math.min(out.length, TAIL_LINES - errShare);
  return [...out.slice(out.length - outShare), ...err.slice(err.length - errShare)].join('\n');
}
