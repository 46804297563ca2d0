import axe from 'axe-core';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { TestFoundry } from './foundry';
import { freePort } from './processes';

export async function startWithHttp(env: Record<string, string> = {}) {
  const address = `127.0.0.1:${await freePort()}`;
  const foundry = await TestFoundry.start({ env: { FOUNDRY_HTTP_ADDR: address, ...env } });
  const url = `http://${address}`;
  const withToken = (path: string, init: RequestInit = {}) =>
    fetch(url + path, {
      ...init,
      headers: { authorization: `Bearer ${foundry.read('token').trim()}`, ...init.headers },
    });
  return { foundry, url, withToken };
}

/** A page of a new browser profile, signed in as an owner would be. Whatever its scripts throw is noted. */
export async function signIn(browser: Browser, foundry: TestFoundry, options: BrowserContextOptions = {}) {
  const link = (await foundry.cli(['open'])).lastLine;
  const context = await browser.newContext({ baseURL: new URL(link).origin, ...options });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const problems: string[] = [];
  page.on('pageerror', ({ message }) => problems.push(message));
  page.on('dialog', (dialog) => {
    problems.push(`a script opened a dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  page.on(
    'console',
    (message) => /Content Security Policy|Trusted/.test(message.text()) && problems.push(message.text()),
  );
  await page.goto(link);
  return { page, problems };
}

export const PHONE = { viewport: { width: 390, height: 844 } };

/** Double-clicks, as an impatient owner does, and moves the pointer away, so that lists may change again. */
export async function press(control: Locator): Promise<void> {
  await control.dblclick();
  await control.page().mouse.move(0, 0);
}

/** A second tab that hears of no change, as on a phone that has slept. It is given once it shows `text`. */
export async function staleTab(page: Page, path: string, text: string | RegExp): Promise<Page> {
  const tab = await page.context().newPage();
  await tab.route('**/api/events*', () => {});
  await tab.goto(path);
  await tab.locator('main').getByText(text).first().waitFor();
  await tab.getByText('Loading…').first().waitFor({ state: 'detached' });
  // Its reads get no answer until it has acted, since it would catch up by them.
  const reads = /\/api\/calls\/(get|list|find|check|trace|status|\w+(List|Show)$)/;
  const acted = tab.waitForRequest(
    (request) => request.url().includes('/api/calls/') && !reads.test(request.url()),
  );
  await tab.route(reads, (route) => acted.then(() => route.continue()).catch(() => {}));
  acted.catch(() => {});
  return tab;
}

const SMALL_TARGETS = `[...document.querySelectorAll('button, a.button, nav a, select, summary, input, textarea')]
  .map((each) => (each.matches('[type=checkbox], [type=radio]') && each.closest('label')) || each)
  .filter((each) => each.checkVisibility({ visibilityProperty: true }) && !each.closest('.diff-gutter'))
  .filter((each) => each.getBoundingClientRect().height < 43.5)
  .map((each) => 'too small for a finger: ' + each.outerHTML.slice(0, 200))`;

const STILL =
  'Promise.allSettled(document.getAnimations().filter((each) => each.effect.getTiming().iterations < Infinity).map((each) => each.finished))';

/**
 * What is wrong with the page as it stands, in a light and wide window and in a dark one of a phone's size: axe's
 * findings, sideways scrolling and small targets. With `SCREENSHOTS=<folder>`, both are saved there under `name`.
 */
export async function examine(page: Page, name: string): Promise<string[]> {
  const [size, isOurs] = [page.viewportSize(), !/^\/queues/.test(new URL(page.url()).pathname)];
  await page.getByText('Loading…').first().waitFor({ state: 'detached' });
  await page.evaluate(axe.source);
  const findings: string[] = [];
  for (const [colorScheme, viewport] of [
    ['light', { width: 1280, height: 800 }],
    ['dark', PHONE.viewport],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    // Bull Board follows the theme by script, some time later.
    if (!isOurs)
      await page.locator(colorScheme === 'dark' ? 'body.dark-mode' : 'body:not(.dark-mode)').waitFor();
    await page.evaluate(STILL);
    const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
    const found = [
      // Bull Board's pages are another project's, and are held to axe's serious findings alone.
      ...violations
        .filter(({ impact }) => isOurs || impact === 'serious' || impact === 'critical')
        .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`)),
      ...((await page.evaluate('document.documentElement.scrollWidth > innerWidth'))
        ? ['it scrolls sideways']
        : []),
      ...(isOurs && viewport === PHONE.viewport ? await page.evaluate<string[]>(SMALL_TARGETS) : []),
    ];
    findings.push(...found.map((finding) => `${name}, ${colorScheme}: ${finding}`));
    if (!process.env.SCREENSHOTS) continue;
    await page.evaluate('scrollTo(0, 0)');
    await page.screenshot({
      path: `${process.env.SCREENSHOTS}/${name.replace(/\W+/g, '-')}-${colorScheme}.png`,
      fullPage: true,
    });
  }
  if (size) await page.setViewportSize(size);
  return findings;
}
