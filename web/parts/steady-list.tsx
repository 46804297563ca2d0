import {
  Children,
  createContext,
  isValidElement,
  type PointerEvent,
  type ReactElement,
  type ReactNode,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';
import { steadyOrder } from '#domain/dashboard/steady-order';

/** A finger leaves the screen between two taps, so its place counts for this much longer. */
const TOUCH_HOLDS_MS = 2500;

/** True inside an entry that is no longer in its list, and is only still shown. Its actions do nothing. */
export const HasLeft = createContext(false);

/** Fixes the height of all that is above the entry, and keeps the entry from shrinking. Returns the way to end that. */
function holdInPlace(entry: HTMLElement): () => void {
  const { top } = entry.getBoundingClientRect();
  const above: HTMLElement[] = [];
  for (let at: Element | null = entry; at && at.tagName !== 'MAIN'; at = at.parentElement)
    for (let before = at.previousElementSibling; before; before = before.previousElementSibling)
      if (before instanceof HTMLElement && before.getBoundingClientRect().bottom <= top + 1)
        above.push(before);
  const held = [entry, ...above].map((each) => ({ each, height: each.getBoundingClientRect().height }));
  for (const { each, height } of held) {
    each.style.setProperty('--held-height', `${height}px`);
    each.dataset.held = each === entry ? 'pointed' : 'above';
  }
  return () => {
    for (const { each } of held) delete each.dataset.held;
  };
}

/** The entry of this list that the pointer is on. */
function usePointedEntry() {
  const [entry, setEntry] = useState<HTMLElement>();
  const touch = useRef<number>(undefined);
  useLayoutEffect(() => entry && holdInPlace(entry), [entry]);
  useEffect(() => {
    const letGo = () => setEntry(undefined);
    document.addEventListener('visibilitychange', letGo);
    return () => document.removeEventListener('visibilitychange', letGo);
  }, []);
  useEffect(() => {
    // No leave comes if what was under the pointer has gone from the page, such as a button that was pressed.
    const letGoElsewhere = ({ target, pointerType }: globalThis.PointerEvent) => {
      if (pointerType !== 'touch' && !entry?.parentElement?.contains(target as Node)) setEntry(undefined);
    };
    if (entry) addEventListener('pointerover', letGoElsewhere, true);
    return () => removeEventListener('pointerover', letGoElsewhere, true);
  }, [entry]);
  const point = ({ target, currentTarget }: PointerEvent<HTMLElement>) => {
    clearTimeout(touch.current);
    const pointed = [...currentTarget.children].find((each) => each.contains(target as Node));
    if (pointed instanceof HTMLElement) setEntry(pointed);
  };
  const leave = ({ pointerType }: PointerEvent) => {
    if (pointerType === 'touch') touch.current = window.setTimeout(() => setEntry(undefined), TOUCH_HOLDS_MS);
    else setEntry(undefined);
  };
  return { isPointedAt: entry !== undefined, onPointerOver: point, onPointerLeave: leave };
}

interface SteadyListProps {
  className: string;
  /** Shown instead of a list with no entries. */
  empty?: ReactNode;
  /** Each has a key. */
  children: ReactNode;
}

/**
 * A list that does not move under the pointer. While it is pointed at, an entry that has left keeps its place, and new
 * ones join at the end. An entry with unsent words in it stays too, so that they are not lost.
 */
export function SteadyList({ className, empty, children }: SteadyListProps) {
  const { isPointedAt, ...pointing } = usePointedEntry();
  const list = useRef<HTMLUListElement>(null);
  const shown = useRef<ReactElement[]>([]);
  const current = Children.toArray(children).filter(isValidElement);
  const hasWords = (place: number) =>
    [...(list.current?.children[place]?.querySelectorAll('textarea') ?? [])].some(({ value }) =>
      value.trim(),
    );
  const entries = steadyOrder(shown.current, current, { isHeld: isPointedAt, mustStay: hasWords });
  useLayoutEffect(() => {
    shown.current = entries;
  });
  if (entries.length === 0) return empty;
  const present = new Set(current);
  return (
    <ul ref={list} className={className} {...pointing}>
      {entries.map((entry) => (
        <li key={entry.key} data-entry={present.has(entry) ? 'present' : 'left'} tabIndex={-1}>
          <HasLeft value={!present.has(entry)}>{entry}</HasLeft>
          {!present.has(entry) && <span className="badge left-note">no longer here</span>}
        </li>
      ))}
    </ul>
  );
}
