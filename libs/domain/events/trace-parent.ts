export const formatTraceParent = (traceId: string, spanId: string) => `00-${traceId}-${spanId}-01`;

/** Reads a W3C `traceparent`. An invalid one is ignored, as the standard asks. */
export function parseTraceParent(header = ''): { traceId: string; spanId: string } | undefined {
  const [, traceId, spanId] = /^00-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}$/.exec(header.trim()) ?? [];
  if (!traceId || !spanId || /^0+$/.test(traceId) || /^0+$/.test(spanId)) return undefined;
  return { traceId, spanId };
}
