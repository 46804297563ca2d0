// What has been typed and not sent. It outlasts the page and the tab, and each draft belongs to one question or form.

const PREFIX = 'draft:';
const KEPT_MS = 30 * 86_400_000;

export function readDraft<T>(key: string): T | undefined {
  return JSON.parse(localStorage.getItem(PREFIX + key) ?? '{}').value;
}

/** `undefined` removes it. */
export function writeDraft(key: string, value: unknown): void {
  if (value === undefined) localStorage.removeItem(PREFIX + key);
  else localStorage.setItem(PREFIX + key, JSON.stringify({ value, at: Date.now() }));
}

export const draftKeys = (start = '') =>
  Object.keys(localStorage).flatMap((key) =>
    key.startsWith(PREFIX + start) ? key.slice(PREFIX.length) : [],
  );

/** The words in the drafts whose keys name `id`, but for the draft `except`. */
export const unsentWordsAbout = (id: string, except = '') =>
  draftKeys()
    .filter((key) => key.includes(id) && key !== except)
    .flatMap((key) => readDraft<{ words?: string }>(key)?.words?.trim() || []);

export function forgetOldDrafts(): void {
  for (const [key, text] of Object.entries<string>(localStorage))
    if (key.startsWith(PREFIX) && JSON.parse(text).at < Date.now() - KEPT_MS) localStorage.removeItem(key);
}
