import { createHash, randomBytes } from 'node:crypto';

let unusedHex = '';

/** Every event needs an id, and one call for many random bytes costs no more than one for a few. */
export function randomHex(length: number): string {
  if (unusedHex.length < length) unusedHex = randomBytes(Math.max(length, 512)).toString('hex');
  const hex = unusedHex.slice(0, length);
  unusedHex = unusedHex.slice(length);
  return hex;
}

export const sha256 = (data: string | Uint8Array) => createHash('sha256').update(data).digest('hex');

export const newEventId = () => `evt_${randomHex(24)}`;
export const eventIdFor = (cause: string) => `evt_${sha256(cause).slice(0, 24)}`;
export const newTraceId = () => randomHex(32);
export const newSpanId = () => randomHex(16);

/** Derived from the root event, so that admitting one root twice gives one item. */
export const workItemIdFor = (rootEventId: string) => `wi_${sha256(rootEventId).slice(0, 24)}`;

/** Makes a name safe as a path segment and inside a git ref. Different names stay different. */
export function slug(name: string): string {
  const safe = name.replace(/[^A-Za-z0-9_-]+/g, '-').replace(/^-+|-+$/g, '');
  return safe === name && name.length > 0 && name.length <= 60
    ? name
    : `${safe.slice(0, 40) || 'x'}-${sha256(name).slice(0, 8)}`;
}
