// Bull Board's icon buttons have no names for a screen reader. These fit its pinned version, and the axe test guards them.
const NAMES = [
  ['header li > button[aria-haspopup]', 'Links'],
  ['header li:has(svg[role=img]) > button', 'Redis details'],
  ['header li:has(+ li + li > [aria-haspopup]) > button', 'Full screen'],
  ['header li > button', 'Settings'],
  ['[class*=headerControls] > button[aria-haspopup]', 'Actions for all queues'],
  ['button[class*=copyBtn]', 'Copy'],
  ['button[class*=trigger][aria-haspopup]', 'Queue actions'],
  ['[role=progressbar]', 'Progress'],
];

/** A tooltip's text is in the page only while it shows, so it is read from the component. */
function tooltipOf(element) {
  let fiber = element[Object.keys(element).find((key) => key.startsWith('__reactFiber'))];
  while (fiber && typeof fiber.memoizedProps?.title !== 'string') fiber = fiber.return;
  return fiber?.memoizedProps.title;
}

new MutationObserver(() => {
  // This role would keep the list of pages from being a list.
  for (const pages of document.querySelectorAll('ul[role=navigation]')) pages.removeAttribute('role');
  for (const icon of document.querySelectorAll('button svg[role=img]')) icon.ariaHidden = 'true';
  for (const element of document.querySelectorAll(':is(button, [role=progressbar]):not([aria-label])')) {
    const hasWords = [...element.childNodes].some(
      (part) => !(part instanceof SVGElement) && part.textContent.trim(),
    );
    if (element.matches('button') && hasWords) continue;
    const name = element.closest('[data-base-ui-tooltip-trigger]') ? tooltipOf(element) : undefined;
    element.ariaLabel = name ?? NAMES.find(([selector]) => element.matches(selector))?.[1] ?? null;
  }
}).observe(document.body, { childList: true, subtree: true });
