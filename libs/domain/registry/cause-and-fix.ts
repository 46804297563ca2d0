/** Foundry's errors read "cause; fix". What a parser said stands in brackets, and may quote a semicolon. */
export function causeAndFix(message: string): [cause: string, fix?: string] {
  const at = message.indexOf('; ', Math.max(0, message.lastIndexOf('); ')));
  return at < 0 ? [message] : [message.slice(0, at), message.slice(at + 2)];
}
