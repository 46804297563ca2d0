import axe from 'axe-core';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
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

/** axe's serious and critical findings, and whether the page is wider than its window. */
export async function accessibilityOf(page: Page): Promise<string[]> {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
  const overflows = await page.evaluate<boolean>('document.documentElement.scrollWidth > innerWidth');
  return [
    ...violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`)),
    ...(overflows ? ['the page scrolls sideways'] : []),
  ];
}
