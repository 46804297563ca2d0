import { useEffect } from 'react';
import { signal } from '../api/signal';

/** A shorter absence is part of the same visit. */
const AWAY_MS = 30 * 60_000;
const FIRST_VISIT_MS = 86_400_000;

const stored = (key: string) => Number(localStorage.getItem(key)) || undefined;

/** When the visit before this one ended. A tab that stood open overnight begins a visit when it is next touched. */
export const lastVisit = signal(stored('last-visit') ?? Date.now() - FIRST_VISIT_MS);

export function markSeen(at: number): void {
  localStorage.setItem('last-visit', String(at));
  lastVisit.set(at);
}

function notePresence(): void {
  const lastActive = stored('last-active');
  if (lastActive && Date.now() - lastActive > AWAY_MS) markSeen(lastActive);
  if (!lastActive || Date.now() - lastActive > 1000) localStorage.setItem('last-active', String(Date.now()));
}

/** Only time spent in the Inbox counts, since no other page shows what has landed. */
export function useVisit(): void {
  useEffect(() => {
    const left = new AbortController();
    if (!document.hidden) notePresence();
    for (const sign of ['pointermove', 'pointerdown', 'keydown', 'focus'])
      window.addEventListener(sign, notePresence, { signal: left.signal });
    return () => left.abort();
  }, []);
}
