import { expect, test } from 'vitest';
import { serveTeam, tokenOf } from '../server/access/support.js';
import { runSpan } from '../server/support.js';
import { expectText, expectTexts, runRows, useBrowser } from './support.js';

const open = useBrowser();

test("signing in shows a tenant's runs, live, and no address holds the token", async () => {
  const server = await serveTeam();
  await server.post('admin', [runSpan({ id: 1 }), runSpan({ trace: 2, id: 1, 'spanledger.org_id': 'zeta' })]);
  const page = await open(`${server.url}/runs`);
  const addresses = [];
  page.on('request', (request) => addresses.push(request.url()));
  async function signIn(name) {
    await page.getByLabel('Token').fill(tokenOf(name));
    await page.getByRole('button', { name: 'Sign in' }).click();
  }

  await signIn('sender');
  await expectText(page.getByRole('alert')).toBe('This token may not read');
  await Promise.all([page.waitForEvent('load'), signIn('acme')]);
  await expectTexts(runRows(page)).toEqual([expect.stringContaining('acme')]);
  await server.post('acme', [runSpan({ trace: 3, id: 1 })]);
  await expectTexts(runRows(page)).toHaveLength(2);

  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByLabel('Token').waitFor();
  expect(addresses.join()).not.toContain('SECRET');
});
