interface Keyed {
  key: string | null;
}

interface Holding {
  /** No entry may change its place. */
  isHeld: boolean;
  /** Whether the entry shown at this place is kept although it has left. */
  mustStay(place: number): boolean;
}

/** The entries to show next, given those that are shown and those that the list has now. */
export function steadyOrder<Entry extends Keyed>(
  shown: readonly Entry[],
  current: readonly Entry[],
  { isHeld, mustStay }: Holding,
): Entry[] {
  const byKey = new Map(current.map((entry) => [entry.key, entry]));
  if (isHeld) {
    const known = new Set(shown.map(({ key }) => key));
    return [
      ...shown.map((entry) => byKey.get(entry.key) ?? entry),
      ...current.filter(({ key }) => !known.has(key)),
    ];
  }
  const entries = [...current];
  for (const [place, entry] of shown.entries())
    if (!byKey.has(entry.key) && mustStay(place)) entries.splice(place, 0, entry);
  return entries;
}
