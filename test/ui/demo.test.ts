import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runEverything } from '../../examples/demo/runs.mjs';
import { AgentEventProcessor, OtlpExporter } from '../../src/index.js';
import { serveEmpty } from '../server/support.js';
import { containing, expectText, expectTexts, follow, runRows, useBrowser } from './support.js';

const open = useBrowser();
/** What the application's own subscriber saw, which the page has to agree with. */
const events = [];
const demo = {};

beforeAll(async () => {
  Object.assign(demo, await serveEmpty());
  const exporter = new OtlpExporter({ url: `${demo.url}/v1/traces`, spoolDir: false });
  const processor = new AgentEventProcessor({ multiTenant: true, captureContent: true, exporter });
  processor.on('*', (event) => events.push(event));
  new NodeTracerProvider({ spanProcessors: [processor] }).register();
  await runEverything();
  await processor.shutdown();
});
afterAll(() => demo.stop());

const ofType = (type, among = events) => among.filter((event) => event.event_type === type);
const refundTrace = () => ofType('agent.handoff').find(({ payload }) => payload.to_agent === 'Billing').trace_id;
const refundEvents = () => events.filter((event) => event.trace_id === refundTrace());
const openRefund = () => open(`${demo.url}/runs/${refundTrace()}`);

function dollarsOf(among, purpose = undefined) {
  const costs = ofType('cost.record', among).filter(({ metadata }) => metadata.purpose === purpose);
  const picodollars = costs.reduce((sum, { payload }) => sum + Math.round(payload.cost.api_cost_usd * 1e12), 0);
  return `$${(Math.round(picodollars / 1e6) / 1e6).toFixed(6)}`;
}

test('the list shows every run with its figures', async () => {
  const page = await open(demo.url);
  await expectTexts(runRows(page)).toHaveLength(9);
  const refund = runRows(page).filter({ hasText: 'charged me twice' });
  for (const text of ['Triage, Billing', 'globex', 'succeeded', dollarsOf(refundEvents()), 'helpful 0.80']) {
    await expectText(refund).toContain(text);
  }
  await refund.click({ position: { x: 300, y: 10 } });
  await expectText(page.getByRole('main')).toContain(refundTrace());
});

test('filters and search narrow the list, and survive a reload and the back button', async () => {
  const page = await open(demo.url);
  await page.getByLabel('Show').selectOption('With violations');
  await expectTexts(runRows(page)).toEqual(containing('failed'));
  await page.getByLabel('Show').selectOption('All');
  await page.getByLabel('Tenant', { exact: true }).selectOption('globex');
  await expectTexts(runRows(page)).toHaveLength(3);
  await page.getByLabel('Search').pressSequentially('get_policy storm');
  await expectTexts(runRows(page)).toEqual(containing('CLAIMSDESK'));
  await page.reload();
  await follow(page, 'CLAIMSDESK');
  await page.getByRole('tree').waitFor();
  await page.goBack();
  await expectTexts(runRows(page)).toEqual(containing('CLAIMSDESK'));
  await page.getByLabel('Search').fill('100%25 & more');
  await expectText(page.getByRole('main')).toContain('No run matches');
  expect(await page.getByLabel('Search').inputValue()).toBe('100%25 & more');
});

test('the waterfall shows a span at an address of its own', async () => {
  const page = await openRefund();
  await page.getByRole('treeitem', { name: 'refund_charge' }).click();
  await page.reload();
  await expectText(page.getByRole('treeitem', { selected: true })).toContain('refund_charge');
  await expectText(page.getByLabel('Selected span')).toContain('"chargeId": "ch_82"');
});

test('the graph shows the agents and the hash of their handoff', async () => {
  const page = await openRefund();
  await follow(page, 'Agents and handoffs');
  const hash = ofType('agent.handoff', refundEvents())[0].payload.handoff_context_hash;
  await expect.poll(() => page.locator('svg .node title').allTextContents()).toEqual(['Triage', 'Billing']);
  expect(await page.locator('svg .edge text').allTextContents()).toEqual([`handoff ${hash.slice(7, 17)}`]);
  await expectText(page.getByRole('table', { name: 'Handoffs' })).toContain(`Triage Billing ${hash} context cleartext`);
});

test("the conversation shows messages, tool calls and scores, without the judge's own call", async () => {
  const page = await openRefund();
  await follow(page, 'Conversation');
  const turns = page.getByRole('list', { name: 'Conversation' }).getByRole('listitem');
  await expectTexts(turns).toEqual(
    containing(
      'System',
      'charged me twice',
      'Billing will put it right',
      'Handoff: Triage → Billing',
      'System',
      'list_charges',
      'refund_charge',
      'I have refunded',
      'score for Billing',
      'score for Billing',
    ),
  );
  await expectText(turns.filter({ hasText: 'helpful' })).toContain('does not apologise');
});

test('the events are the ones that the application saw', async () => {
  const page = await openRefund();
  await follow(page, 'Events');
  const rows = page.getByRole('list', { name: 'Events' }).getByRole('listitem');
  await expectTexts(rows).toHaveLength(refundEvents().length);
  await page.getByLabel('Event type').selectOption('agent.handoff');
  await expectTexts(rows).toHaveLength(1);
  await rows.locator('summary').click();
  expect(JSON.parse(await rows.locator('.code').textContent())).toEqual(ofType('agent.handoff', refundEvents())[0]);
});

test('the bus inspector shows commits beside events, with a diff and the state', async () => {
  const page = await open(`${demo.url}/runs?q=lunch`);
  await follow(page, 'trip-planner');
  await follow(page, 'Open in the bus inspector');
  const entries = page.getByRole('list', { name: 'Timeline' }).getByRole('button');
  await expectText(entries).toMatch(
    /seed\.initial.*seed\.history.*RUN_STARTED.*STATE_SNAPSHOT \S+ agui\.snapshot.*ui\.select/,
  );

  await page.getByLabel('Path').fill('/selected');
  await entries.filter({ hasText: 'ui.select' }).click();
  await page.reload();
  await expectText(page.getByRole('region', { name: 'Diff' })).toContain('add /selected');
  await expectText(page.getByRole('region', { name: 'State' })).toMatch(
    /matches its hash.*"seat": "window".*"selected"/,
  );

  await page.getByLabel('Path').clear();
  await page.getByLabel('Tag').fill('agui.*');
  await page.getByLabel('Show').selectOption('Commits');
  const tags = ofType('agent.state.change').map(({ metadata }) => metadata?.tag);
  await expectTexts(entries.locator('code')).toEqual(tags.filter((tag) => tag?.startsWith('agui.')));
  await page.getByLabel('Thread', { exact: true }).fill('no such thread');
  await expectText(page.getByRole('navigation', { name: 'Threads' })).toBe('No thread matches.');
});

test("cost and quality agree with the application's events", async () => {
  const page = await open(`${demo.url}/costs`);
  const tiles = page.locator('.tiles');
  await expectText(tiles).toContain(`Cost ${dollarsOf(events)}`);
  await expectText(tiles).toContain(`Judge spend ${dollarsOf(events, 'evaluation')}`);
  await expectText(page.getByRole('region', { name: 'Scores' })).toContain('helpful Billing 0.80');
  await page.getByLabel('Tenant', { exact: true }).selectOption('globex');
  await expectText(tiles).toContain(`Cost ${dollarsOf(events.filter((event) => event.org_id === 'globex'))}`);
  await page.getByLabel('To (UTC)').fill('2020-01-01');
  await expectText(page.getByRole('main')).toContain('No model calls match');
});

test('the keyboard alone goes from a search to a span', async () => {
  const page = await open(demo.url);
  await expectTexts(runRows(page)).toHaveLength(9);
  const tabTo = async (selector) => {
    for (let presses = 0; presses < 30 && !(await page.locator(`${selector}:focus`).count()); presses++) {
      await page.keyboard.press('Tab');
    }
  };
  await page.keyboard.type('/invoice');
  await expectTexts(runRows(page)).toHaveLength(1);
  await tabTo('[data-row]');
  await page.keyboard.press('Enter');
  await page.getByRole('tree').waitFor();
  await tabTo('[role=tree]');
  await page.keyboard.press('ArrowDown');
  await expectText(page.getByLabel('Selected span').getByRole('heading')).toBe('invoke_agent Triage');
});

test('arrow keys move through runs and through a thread', async () => {
  const page = await open(demo.url);
  await runRows(page).first().getByRole('link').press('End');
  await expectText(page.locator(':focus')).toBe('CLAIMSDESK');
  await follow(page, 'Bus inspector');
  await page.getByRole('button', { name: 'seed.initial' }).press('ArrowDown');
  await expectText(page.getByLabel('Selected entry')).toContain('Commit seed.history');
});

test("the theme follows the system's until one is chosen, and the choice is kept", async () => {
  const page = await open(`${demo.url}/costs`, { colorScheme: 'dark' });
  const isDark = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 128);
  await expect.poll(isDark).toBe(true);
  await page.emulateMedia({ colorScheme: 'light' });
  await expect.poll(isDark).toBe(false);
  await page.getByRole('button', { name: 'Dark theme' }).click();
  await page.reload();
  await expect.poll(isDark).toBe(true);
});

test('no view scrolls sideways in a narrow window', async () => {
  const page = await open(demo.url, { viewport: { width: 640, height: 900 } });
  for (const path of ['/runs', `/runs/${refundTrace()}`, '/bus', '/costs']) {
    await page.goto(demo.url + path);
    await page.locator('.card').first().waitFor();
    expect([path, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([path, 640]);
  }
});
