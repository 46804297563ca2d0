import { ago as agoAt } from '#domain/time';

export const ago = (time: string | undefined) => agoAt(time, Date.now());

/** A wire message for `--json`: what is unset is left out. */
export function withoutUnset<T extends object>(message: T): Partial<T> {
  const isSet = (value: unknown) =>
    value !== undefined && value !== '' && !(Array.isArray(value) && value.length === 0);
  return Object.fromEntries(Object.entries(message).filter(([, value]) => isSet(value))) as Partial<T>;
}
