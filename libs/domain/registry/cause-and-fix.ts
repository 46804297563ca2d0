/** Foundry's errors read "cause; fix". What a parser said stands in brackets, and may quote a semicolon. */
export function causeAndFix(message: string): [cause: string, fix?: string] {
  const first = message.indexOf('; ');
  if (first < 0) return [message];
  const isQuoted = /\([^)]*$/.test(message.slice(0, first));
  const at = isQuoted ? Math.max(first, message.lastIndexOf('); ') + 1) : first;
  return [message.slice(0, at), message.slice(at + 2)];
}
