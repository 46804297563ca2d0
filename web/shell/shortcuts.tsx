import { useEffect } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { PAGES } from './pages';

export const showShortcuts = () => document.querySelector<HTMLDialogElement>('#shortcuts')?.showModal();

function goAndFocus(path: string, selector: string): void {
  if (!document.querySelector(selector)) navigate(path);
  requestAnimationFrame(() => document.querySelector<HTMLElement>(selector)?.focus());
}

const focusedEntry = () => document.activeElement?.closest<HTMLElement>('[data-entry]');

/** Moves between the page's cards and rows. */
function step(by: 1 | -1): void {
  const here = focusedEntry();
  const stops = [...document.querySelectorAll<HTMLElement>('main [data-entry]')].filter(
    (entry) => entry === here || (entry.dataset.entry === 'present' && entry.checkVisibility()),
  );
  stops[Math.max(0, Math.min(stops.length - 1, (here ? stops.indexOf(here) : -1) + by))]?.focus();
}

/** The control that has this key: in the entry that has the focus, or else the page's own. */
function controlFor({ key, shiftKey }: KeyboardEvent): HTMLElement | undefined {
  // Caps Lock alone must not land anything.
  const name = /^[a-z]$/i.test(key) ? (shiftKey ? `Shift+${key.toUpperCase()}` : key.toLowerCase()) : key;
  const controls = [...document.querySelectorAll<HTMLElement>('[aria-keyshortcuts]')].filter(
    (control) => control.ariaKeyShortcuts === name,
  );
  const within = (entry: Element | null) => controls.find((each) => each.closest('[data-entry]') === entry);
  const choice = /^[1-9]$/.test(key)
    ? (focusedEntry() ?? document).querySelectorAll<HTMLElement>('.choices input')[Number(key) - 1]
    : undefined;
  return choice ?? within(focusedEntry() ?? null) ?? within(null);
}

const isText = (element: HTMLElement) =>
  element.matches('textarea, select, input:not([type=checkbox], [type=radio])');

function press(control: HTMLElement): void {
  if (isText(control)) control.focus();
  else control.click();
}

const KEYS: { key: string; does: string; act?: () => void }[] = [
  { key: 'n', does: 'New task', act: () => goAndFocus('/queue', '#new-task textarea') },
  { key: '/', does: 'Search', act: () => goAndFocus('/queue', 'input[type=search]') },
  { key: 'j', does: 'Next entry', act: () => step(1) },
  { key: 'k', does: 'Previous entry', act: () => step(-1) },
  { key: 'o', does: 'Open it', act: () => focusedEntry()?.querySelector<HTMLElement>('a.title')?.click() },
  { key: 'x', does: 'Select it' },
  { key: '1 to 9', does: 'Choose an answer' },
  { key: 'r', does: 'Write a note' },
  { key: 's', does: 'Send it back, or on' },
  { key: 'a', does: 'Approve and land it' },
  // There no entry has to be chosen first, and a stray letter must not land anything.
  { key: 'Shift A', does: 'The same, on the review page' },
  { key: 'e', does: 'Close it' },
  { key: 'z', does: 'Undo' },
  { key: ']', does: 'Next file' },
  { key: '[', does: 'Previous file' },
  { key: 'Ctrl Enter', does: 'Send what you wrote' },
  { key: 'Esc', does: 'Leave a field' },
  { key: '?', does: 'This list', act: showShortcuts },
];

function whileTyping(event: KeyboardEvent, field: HTMLElement): void {
  if (event.key === 'Escape')
    field.closest<HTMLElement>('[data-entry], main')?.focus({ preventScroll: true });
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  const form = field.closest('form');
  const send = form?.querySelector<HTMLElement>('[aria-keyshortcuts=s]');
  (send ?? form?.querySelector<HTMLElement>('[type=submit].primary'))?.click();
}

export function Shortcuts() {
  useEffect(() => {
    let previous = '';
    const onKey = (event: KeyboardEvent) => {
      if (document.querySelector('dialog[open]')) return;
      if (event.target instanceof HTMLElement && isText(event.target))
        return whileTyping(event, event.target);
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      const page = previous === 'g' && PAGES.find(({ key }) => key === event.key);
      // A key that is held down would act on one entry after another.
      const control = event.repeat ? undefined : controlFor(event);
      const act = page
        ? () => navigate(page.path)
        : (KEYS.find(({ key }) => key === event.key)?.act ?? (control && (() => press(control))));
      previous = event.key;
      if (act) event.preventDefault();
      act?.();
    };
    document.addEventListener('keydown', onKey);
    return () => document.removeEventListener('keydown', onKey);
  }, []);
  const rows = [...KEYS, ...PAGES.map(({ key, title }) => ({ key: `g ${key}`, does: title }))];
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
