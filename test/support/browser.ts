import { type Browser, chromium } from 'playwright-core';
import { findOnPath } from '#host/programs';
import { atEnd } from './scratch';

/** The Chromium on PATH, headless and with no traffic of its own. It is closed when the test file ends. */
export async function launchBrowser(): Promise<Browser> {
  const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
    .map((name) => findOnPath(name, process.env.PATH))
    .find(Boolean);
  if (!executablePath) throw new Error('no Chromium is on PATH; install one, or run `make test-scoped`');
  const args = [
    '--disable-gpu',
    '--disable-quic',
    '--no-first-run',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
  ];
  const browser = await chromium.launch({ executablePath, args });
  atEnd(() => browser.close());
  return browser;
}
