import { readFileSync } from 'node:fs';

/** Gives nothing if `action` throws. For a failure that is itself an answer, or that is reported elsewhere. */
export function ifPossible<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export const readOrEmpty = (path: string) => ifPossible(() => readFileSync(path, 'utf8')) ?? '';
