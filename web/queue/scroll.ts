import { useEffect } from 'react';

const SCROLL_PAUSE_MS = 200;

/**
 * Keeps the page's scroll position in its entry of the history, and goes back to it once the list is shown. The browser
 * would do so before the list has loaded. `list` names what is shown, and is unset until then.
 */
export function useScrollPosition(list: string | undefined): void {
  useEffect(() => {
    if (list === undefined) return;
    const { scrollY: top, opened } = history.state ?? {};
    // In the next frame, since the shell puts each new page at its top.
    const frame = requestAnimationFrame(() => {
      if (top === undefined) return;
      window.scrollTo(0, top);
      const link = opened && document.querySelector(`main a[href="${CSS.escape(opened)}"]`);
      link?.closest('[data-entry]')?.focus({ preventScroll: true });
    });
    const address = location.href;
    let pause: number | undefined;
    const keep = (link?: Element | null) => {
      if (location.href === address)
        history.replaceState({ scrollY: window.scrollY, opened: link?.getAttribute('href') }, '');
    };
    const listening = new AbortController();
    const options = { capture: true, signal: listening.signal };
    addEventListener('click', ({ target }) => keep((target as Element).closest('a')), options);
    addEventListener(
      'scroll',
      () => {
        clearTimeout(pause);
        pause = window.setTimeout(keep, SCROLL_PAUSE_MS);
      },
      options,
    );
    return () => {
      cancelAnimationFrame(frame);
      clearTimeout(pause);
      listening.abort();
    };
  }, [list]);
}
