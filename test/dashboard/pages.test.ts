// What all pages share. Each subject's own pages are in its own file.

import { beforeAll, expect, test } from '@jest/globals';
import type { Browser } from 'playwright-core';
import { launchBrowser } from '#test/browser';
import { examine, signIn, startWithHttp } from '#test/dashboard';
import type { TestFoundry } from '#test/foundry';
import { TestProject } from '#test/project';

let foundry: TestFoundry;
let browser: Browser;
beforeAll(async () => {
  [{ foundry }, browser] = await Promise.all([startWithHttp(), launchBrowser()]);
});

test('the page says when Foundry is away, and catches up when it is back', async () => {
  const project = await TestProject.create(foundry);
  const { page } = await signIn(browser, foundry);
  await page.getByText('Live', { exact: true }).waitFor();
  const resumed = page.waitForResponse((response) => /\/api\/events\?cursor=\d{4}/.test(response.url()));
  await foundry.cli(['down']);
  await page.getByText('Foundry is not answering, so this may be out of date').waitFor();
  await foundry.up();
  await project.run({ prompt: 'Meanwhile' });
  await resumed;
  await page.getByRole('link', { name: 'Meanwhile' }).waitFor();
  await page.getByText('Live', { exact: true }).waitFor();
});

test("axe finds nothing on the pages of errors, or on Bull Board's", async () => {
  const project = await TestProject.create(foundry, { execute: 'exit 1', config: { repairs: 0 } });
  await project.run({ prompt: 'Store the data' });
  const pages = {
    '/items/wi_0000000': 'there is no work item',
    '/nowhere': 'leads nowhere',
    '/queues': 'maintenance',
    '/queues/queue/interactive?status=failed': 'Store the data',
  };
  const findings: string[] = [];
  const { page, problems } = await signIn(browser, foundry);
  await page.getByText('Live', { exact: true }).waitFor();
  await page.keyboard.press('?');
  await page.getByRole('dialog').waitFor();
  findings.push(...(await examine(page, 'keyboard')));
  for (const [path, text] of Object.entries(pages)) {
    await page.goto(path);
    await page.locator('main').getByText(text).first().waitFor();
    findings.push(...(await examine(page, path)));
  }
  await page.context().clearCookies();
  await page.goto('/sign-in');
  expect([...findings, ...(await examine(page, 'signed out')), ...problems]).toEqual([]);
});
