/** Short, and the same for the same text. A page that is served without TLS has no digest of the browser's. */
export function fingerprintOf(text: string): number {
  let hash = 0;
  for (const character of text) hash = (Math.imul(hash, 31) + (character.codePointAt(0) ?? 0)) >>> 0;
  return hash;
}
