import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { beforeAll, expect, test } from '@jest/globals';
import type { Browser } from 'playwright-core';
import { launchBrowser } from '#test/browser';
import { TestAuthority } from '#test/certificates';
import { PHONE, press, startWithHttp } from '#test/dashboard';
import type { TestFoundry } from '#test/foundry';
import { FIX, TestProject } from '#test/project';
import { atEnd } from '#test/scratch';

/** Chromium takes any name under localhost for loopback, and Foundry knows this one only from FOUNDRY_HTTP_URL. */
const NAME = 'foundry.localhost';

let foundry: TestFoundry;
let browser: Browser;
let baseURL: string;
let behind: URL;
let keepsHost: boolean;

beforeAll(async () => {
  const { cert, key } = new TestAuthority('proxy').issue('proxy', { hosts: `DNS:${NAME}` });
  const proxy = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (incoming, outgoing) => {
    const headers = { ...incoming.headers, ...(!keepsHost && { host: behind.host }) };
    const passed = request(behind, { method: incoming.method, path: incoming.url, headers }, (answer) =>
      pipeline(answer, outgoing.writeHead(answer.statusCode ?? 502, answer.headers), () => {}),
    );
    incoming.pipe(passed.on('error', () => outgoing.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => proxy.close().closeAllConnections());
  baseURL = `https://${NAME}:${(proxy.address() as AddressInfo).port}`;
  const [site, launched] = await Promise.all([startWithHttp({ FOUNDRY_HTTP_URL: baseURL }), launchBrowser()]);
  [foundry, behind, browser] = [site.foundry, new URL(site.url), launched];
});

test.each([
  ['keeps', true],
  ['rewrites', false],
])('behind a TLS proxy that %s Host, an owner signs in, acts and follows the work', async (_how, keeps) => {
  keepsHost = keeps;
  const project = await TestProject.create(foundry, {
    execute: `echo before the pause; pause work; echo after the pause; pause end; ${FIX}`,
  });
  const id = await project.submit();
  const context = await browser.newContext({ ...PHONE, baseURL, ignoreHTTPSErrors: true });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const signIn = async () => {
    const { url } = await foundry.extensions.createSignIn({});
    expect(new URL(url).origin).toBe(baseURL);
    const tab = await context.newPage();
    await tab.goto(url);
    await tab.close();
  };

  // The link of a notification, followed while signed out.
  await page.goto(`/items/${id}/transcript`);
  await page.getByText('Then reload this page').waitFor();
  await signIn();
  expect(await context.cookies()).toMatchObject([{ domain: NAME, secure: true, httpOnly: true }]);
  await page.reload();
  await page.getByText('before the pause').waitFor();
  project.release('work');
  await page.getByText('after the pause').waitFor();
  project.release('end');
  await foundry.settled(id);
  expect(project.repository.show('main', 'app.txt')).toBe('fixed');

  await page.goto(`/projects/${project.name}`);
  await page.getByText('Live', { exact: true }).waitFor();
  const heard = page.evaluate(
    `new Promise((resolve) => new EventSource('/api/events').addEventListener('ready', ({ target }) => {
      document.body.dataset.listening = true;
      target.onmessage = ({ data }) => data.includes('validation_requested') && resolve(JSON.parse(data).project);
    }))`,
  );
  await page.locator('[data-listening]').waitFor();
  await press(page.getByRole('button', { name: 'Validate' }));
  expect(await heard).toBe(project.name);
  await page.getByRole('region', { name: 'Validation' }).getByText('passed').first().waitFor();
  expect(project.payloads('validation_requested')).toHaveLength(1);

  foundry.write('token', `a-new-token-for-${project.name}`);
  await page.getByText('You are signed out').first().waitFor();
  await signIn();
  await page.getByText('Live', { exact: true }).waitFor();
  await context.close();
});
