const entryAround = (element: Element) => element.closest<HTMLElement>('[data-entry]');

/** When the focused control goes from the page, the focus goes to its entry, to a neighbour of that, or to the page. */
export function keepFocus(): void {
  let focused: Element | undefined;
  let fallbacks: (Element | null | undefined)[] = [];
  addEventListener('focusin', ({ target }) => {
    if (!(target instanceof Element)) return;
    const entry = entryAround(target);
    focused = target;
    fallbacks = [entry, entry?.nextElementSibling, entry?.previousElementSibling, target.closest('main')];
  });
  new MutationObserver(() => {
    if (!focused || focused.isConnected || document.activeElement !== document.body) return;
    const next = fallbacks.find((each) => each?.isConnected) ?? document.querySelector('main');
    if (next instanceof HTMLElement) next.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}
