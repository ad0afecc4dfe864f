import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchChromium } from './chromium.mjs';

/** Starts a browser for this file. A page opened with the result fails its test on any error or foreign request. */
export function useBrowser() {
  const held = {};
  beforeAll(async () => {
    held.browser = await launchChromium();
  });
  afterAll(() => held.browser?.close());

  return async function open(url, options = {}) {
    const page = await held.browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
    const problems = [];
    page.on('pageerror', (error) => problems.push(error.message));
    page.on('dialog', (dialog) => problems.push(dialog.message()));
    page.on(
      'request',
      (request) => new URL(request.url()).origin === new URL(url).origin || problems.push(request.url()),
    );
    page.on('console', (message) => {
      // Tests ask for missing runs and stop the server on purpose.
      if (message.type() === 'error' && !message.text().startsWith('Failed to load')) problems.push(message.text());
    });
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

const squeezed = (text) => text.replace(/\s+/g, ' ').trim();

/** Polls the visible text of each match. */
export const expectTexts = (locator) => expect.poll(async () => (await locator.allInnerTexts()).map(squeezed));
export const expectText = (locator) => expect.poll(async () => squeezed((await locator.allInnerTexts()).join(' ')));
export const containing = (...texts) => texts.map((text) => expect.stringContaining(text));

export const runRows = (page) => page.getByRole('table', { name: 'Runs' }).locator('tbody tr');
export const follow = (page, name, within = page) => within.getByRole('link', { name, exact: true }).click();
