import { listOf, NONBLANK, type Schema } from '../../documents/schema';
import { invalid } from '../../errors';

export const CONFIG_DIR = 'foundry';
export const NAMES = listOf(NONBLANK);

export const settings = (properties: Record<string, Schema>, ...required: string[]): Schema => ({
  type: 'object',
  properties,
  required,
});

/** An id goes into paths, branch names and tags. */
export function checkId(place: string, what: string, id: string): void {
  if (!/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,99}$/u.test(id))
    throw invalid(`${place}: the ${what} "${id.slice(0, 100)}" is no id; use letters, digits, - and _`);
}

/** Files are found by their names, so one that calls itself something else would never be. */
export function checkOwnName(place: string, key: string, given: string | undefined, fileName: string): void {
  if (given !== undefined && given.trim() !== fileName)
    throw invalid(
      `${place}: ${key} is "${given}", but the file is named for "${fileName}"; make them the same`,
    );
}

export function requireBody(place: string, body: string, what: string): string {
  if (body.trim() === '') throw invalid(`${place}: there is no text below the frontmatter; ${what}`);
  return body.trim();
}
