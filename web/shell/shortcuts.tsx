import { useEffect } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { PAGES } from './pages';

export const showShortcuts = () => document.querySelector<HTMLDialogElement>('#shortcuts')?.showModal();

function goAndFocus(path: string, selector: string): void {
  if (window.location.pathname !== path) navigate(path);
  requestAnimationFrame(() => document.querySelector<HTMLElement>(selector)?.focus());
}

/** Moves between the page's cards and rows. */
function step(by: 1 | -1): void {
  const stops = [...document.querySelectorAll<HTMLElement>('main a.title')];
  const here = stops.findIndex((stop) => stop.closest('article, li')?.contains(document.activeElement));
  stops[Math.max(0, Math.min(stops.length - 1, here + by))]?.focus();
}

const KEYS = [
  { key: 'n', does: 'New task', act: () => goAndFocus('/queue', '#new-task textarea') },
  { key: '/', does: 'Search memory', act: () => goAndFocus('/memory', 'input[type=search]') },
  { key: 'j', does: 'Next entry', act: () => step(1) },
  { key: 'k', does: 'Previous entry', act: () => step(-1) },
  { key: '?', does: 'This list', act: showShortcuts },
];

export function Shortcuts() {
  useEffect(() => {
    let previous = '';
    const onKey = (event: KeyboardEvent) => {
      const typing =
        event.target instanceof Element && event.target.closest('input, textarea, select, dialog[open]');
      if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
      const page = previous === 'g' && PAGES.find(({ key }) => key === event.key);
      const act = page ? () => navigate(page.path) : KEYS.find(({ key }) => key === event.key)?.act;
      previous = event.key;
      if (act) event.preventDefault();
      act?.();
    };
    document.addEventListener('keydown', onKey);
    return () => document.removeEventListener('keydown', onKey);
  }, []);
  const rows = [...PAGES.map(({ key, title }) => ({ key: `g ${key}`, does: title })), ...KEYS];
  return (
    <dialog id="shortcuts" aria-label="Keyboard">
      <h2>Keyboard</h2>
      <dl className="facts">
        {rows.map(({ key, does }) => (
          <div key={key}>
            <dt>
              <kbd>{key}</kbd>
            </dt>
            <dd>{does}</dd>
          </div>
        ))}
      </dl>
      <form method="dialog">
        <button type="submit">Close</button>
      </form>
    </dialog>
  );
}
