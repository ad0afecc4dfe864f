// The next question that a reader has, in each view, on data from the real frameworks.
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { runAgUiDemo } from '../../examples/ag-ui/demo.mjs';
import { AgentRuntime } from '../../src/adapters/ag-ui/index.js';
import { instrumentOpenAIAgents } from '../../src/adapters/openai-agents/index.js';
import { withLabels, withOrg } from '../../src/index.js';
import { hex, modelSpan, runSpan, scoreSpan, serve } from '../server/support.js';
import {
  askThenPause,
  blockedByBedrock,
  chatInOneTrace,
  chatOnThread,
  failAtSecondCall,
  HEBREW,
  richHistory,
} from './scenes.js';
import { containing, expectText, expectTexts, follow, runRows, useBrowser } from './support.js';

const open = useBrowser();
const DAY = 86_400_000;
const turnsIn = (page) => page.getByRole('list', { name: 'Conversation' }).getByRole('listitem');
const region = (page, name) => page.getByRole('region', { name, exact: true });

async function serveAfter(work, options = {}) {
  const served = await serve({ captureContent: true, ...options });
  instrumentOpenAIAgents();
  await work(served);
  await served.flush();
  return served;
}

test('a conversation can be read: every exchange, roles, images, waiting calls and right-to-left text', async () => {
  const questions = Array.from({ length: 20 }, (_, index) => `Question ${index}`);
  const { url, get } = await serveAfter(async () => {
    await chatInOneTrace(questions);
    await askThenPause();
    await richHistory();
  });
  const [history, paused, chat] = (await get('runs')).items.map(
    ({ traceId }) => `${url}/runs/${traceId.toUpperCase()}/conversation`,
  );
  const page = await open(chat);
  await expectTexts(turnsIn(page)).toEqual(
    containing(...questions.flatMap((text, index) => [text, `Answer ${index}`])),
  );
  expect(await page.title()).toContain('Long chat');

  await page.goto(paused);
  await expectTexts(turnsIn(page)).toEqual(
    containing('kettle', 'ask_expert', 'to Expert', 'It is covered', 'refund waiting'),
  );

  await page.goto(history);
  await expectTexts(turnsIn(page)).toEqual(
    containing('System', HEBREW, 'find_order', 'Assistant', 'image/png', 'a dent'),
  );
  const [first, last] = await page.getByText(HEBREW).evaluate(({ firstChild: text }) =>
    [0, text.length - 1].map((at) => {
      const range = new Range();
      range.setStart(text, at);
      range.setEnd(text, at + 1);
      return range.getBoundingClientRect().x;
    }),
  );
  expect(first).toBeGreaterThan(last);
});

test("a run leads to its tenant's whole conversation, and a figure to its runs", async () => {
  const prices = { 'gpt-4o-mini': { input: 1, output: 10 } };
  const work = async () => {
    await chatOnThread('t-120', ['Other thread']);
    await withOrg('globex', () => chatOnThread('t-12', ['Other tenant']));
    await withLabels({ user: 'ann' }, () => chatOnThread('t-12', ['First', 'Second']));
  };
  const page = await open((await serveAfter(work, { prices })).url);
  await runRows(page).first().getByRole('link').click();
  await follow(page, 't-12');
  await expectTexts(turnsIn(page)).toEqual(containing('Be kind', 'First', 'Answer 0', 'Second', 'Answer 1'));
  await follow(page, '$0.000400');
  await expectTexts(runRows(page)).toEqual(containing('Second', 'First'));

  await follow(page, 'Cost and quality');
  await expectText(page.locator('.tiles')).toContain('Cost $0.000400');
  await page.getByRole('button', { name: 'Conversation: t-12' }).click();
  await expectText(region(page, 'By label user')).toContain('ann 2 220 $0.000400 no label user 1 110 $0.000200');
  await expectText(region(page, 'Latency')).toContain('gpt-4o-mini');
  await expectText(page.getByLabel('Seals')).toContain('spanledger verify');
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    region(page, 'By label user').getByText('CSV').click(),
  ]);
  expect(readFileSync(await download.path(), 'utf8')).toContain('\nann,agent,2,200,');
  await follow(page, 'no label user');
  await expectTexts(runRows(page)).toEqual(containing('Other thread'));
});

test('a bar and a row lead to exactly their runs, and the worst score shows', async () => {
  const { url, post } = await serve();
  const numbered = (number) => ({ 'spanledger.call.writer': 'w', 'spanledger.call.number': number });
  await post(
    ...[1, 2, 3].map((trace) => runSpan({ trace, id: 1, agent: `Run${trace}`, start: trace === 3 ? 31 * DAY : 0 })),
    modelSpan({ trace: 1, id: 2, parent: 1, usd: 1, ...numbered(1) }),
    modelSpan({ trace: 1, id: 3, parent: 1, start: 20, usd: 9, model: 'gpt-4o-mini', ...numbered(3) }),
    modelSpan({ trace: 2, id: 2, parent: 1, usd: 2.999 }),
    modelSpan({
      trace: 2,
      id: 3,
      parent: 1,
      start: 20,
      'spanledger.estimate_usd': 4,
      'spanledger.event_types': 'cost.record',
    }),
    modelSpan({ trace: 3, id: 2, parent: 1, usd: 5, start: 31 * DAY }),
    ...[1, 0.1, 1].map((score, index) => scoreSpan({ id: 4 + index, parent: 1, node: `node${index}`, score })),
  );
  const page = await open(`${url}/costs?org=acme&from=2026-03-01&to=2026-03-31`);
  await expectText(page.getByRole('main')).toMatch(/Cost ≥ \$12\.99.*Estimate ≈ \$4\.00.*1 missing call/);
  await follow(page, 'gpt-4o-mini', region(page, 'By model'));
  await expectTexts(runRows(page)).toEqual([expect.stringMatching(/Run1.*\$9\.00 of \$10\.00 tone · node1 0\.10/)]);
  await page.goBack();
  await follow(page, 'gpt-4o', region(page, 'By model'));
  await expectTexts(runRows(page)).toEqual(containing('Run2', 'Run1'));
  await page.goBack();
  await follow(page, '0.1 to 0.2: 1 score');
  await expectTexts(runRows(page)).toEqual(containing('Run1'));
  await page.goto(`${url}/costs`);
  await follow(page, '2026-04-01: $5.00');
  await expectTexts(runRows(page)).toEqual(containing('Run3'));
});

test('a failed run opens on its failed step, and a violation names its policy with content off', async () => {
  const { url } = await serveAfter(() => Promise.all([failAtSecondCall(), blockedByBedrock()]), {
    captureContent: false,
  });
  const page = await open(url);
  await runRows(page).filter({ hasText: 'Fragile' }).getByRole('link').click();
  await expectText(page.getByLabel('Selected span')).toMatch(/^chat.*failed/);
  await page.goBack();
  await follow(page, 'GUARDED001');
  await page.getByRole('treeitem', { name: 'violation' }).click();
  await expectText(page.getByLabel('Selected span')).toContain('Status tripped Policy contentPolicy:PROMPT_ATTACK');
});

test('live runs in one trace have their names and no notice of content, and a selection stays', async () => {
  const { url, recorder, tracer, flush } = await serve({ captureContent: true });
  const runs = tracer.startActiveSpan('GET /', () =>
    ['Left', 'Right'].map((name) => recorder.startAgent({ name, input: 'Hi' })),
  );
  for (const [index, run] of runs.entries()) run.toolCall({ name: `tool${index}` });
  const page = await open(url);
  await expectTexts(runRows(page)).toEqual(containing('Right', 'Left'));
  await follow(page, 'Right');
  await page.getByRole('treeitem', { name: 'tool1' }).click();
  await expectText(page.getByRole('main')).not.toContain('No content was recorded');
  for (const run of runs) run.end();
  await flush();
  await expectText(page.locator('.heading')).toContain('Right succeeded');
  await expectText(page.getByRole('treeitem', { selected: true })).toContain('tool1');
});

test('the bus names its thread, stays on it, links a cause, and shows no stale diff', async () => {
  const { url, flush, restart } = await serveAfter(() => runAgUiDemo({ threadId: 'trip' }));
  const page = await open(`${url}/bus`);
  const heading = region(page, 'Selected thread').getByRole('heading', { level: 2 }).first();
  const entries = page.getByRole('list', { name: 'Timeline' }).getByRole('button');
  await expectText(heading).toBe('acme / travel-desk / trip');
  const runtime = new AgentRuntime();
  onTestFinished(() => runtime.dispose());
  runtime.bus({ threadId: 'newer', orgId: 'globex' }).setAgentState({ a: 1 }, 'ui.edit');
  await flush();
  await expectText(page.getByRole('navigation', { name: 'Threads' })).toMatch(/^newer/);
  await page.getByLabel('Thread', { exact: true }).fill('newer');
  await expectText(page.getByRole('navigation', { name: 'Threads' })).not.toContain('travel-desk');
  await expectText(heading).toBe('acme / travel-desk / trip');
  await expectText(page.locator('.day').first()).toContain(String(new Date().getFullYear()));

  await page.getByLabel('Tag').fill('agui.snapshot');
  await entries.filter({ hasText: 'agui.snapshot' }).first().click();
  await follow(page, 'STATE_SNAPSHOT');
  await expectText(page.locator('.entry[aria-current=true]')).toContain('STATE_SNAPSHOT');

  await follow(page, 'Runs');
  await runRows(page).first().getByRole('link').click();
  const path = new URL(page.url()).pathname.split('/').slice(0, 3).join('/');
  await follow(page, 'Open in the bus inspector');
  await expectText(page.getByLabel('Selected entry')).toMatch(/^Commit/);
  expect(await page.getByRole('link', { name: 'Open its run' }).getAttribute('href')).toContain(path);

  await restart(async () => {
    await entries.first().click();
    await expectText(region(page, 'Selected thread')).toMatch(/The server cannot be reached$/);
    expect(await region(page, 'Diff').count()).toBe(0);
  });
});

test('a thread of three days shows each date', async () => {
  const { url, post } = await serve();
  const inThread = {
    'spanledger.framework': 'ag_ui',
    'gen_ai.conversation.id': 't',
    'spanledger.source.events': '[{"type":"RAW"}]',
  };
  await post(...[0, 1, 2].map((day) => runSpan({ trace: day + 1, id: day + 1, start: day * DAY, ...inThread })));
  const page = await open(`${url}/bus`, { locale: 'en-US', timezoneId: 'UTC' });
  await expectTexts(page.locator('.day')).toEqual(['Mar 1, 2026', 'Mar 2, 2026', 'Mar 3, 2026']);
});

test('the place, the filter and the selection are kept', async () => {
  const { url, post, restart } = await serve();
  await post(
    ...Array.from({ length: 120 }, (_, index) =>
      runSpan({ trace: index + 1, id: 1, agent: `Run${index}`, start: -index }),
    ),
    modelSpan({ trace: 96, id: 2, parent: 1, usd: 1 }),
  );
  const page = await open(`${url}/runs?org=acme`);
  const expectScroll = () => expect.poll(() => page.evaluate(() => scrollY));
  await page.getByRole('button', { name: 'Next' }).click();
  await expectText(runRows(page).first()).toContain('Run50');
  await expectScroll().toBe(0);
  await page.getByRole('link', { name: 'Run95' }).scrollIntoViewIfNeeded();
  const place = await page.evaluate(() => scrollY);
  for (const back of [() => page.goBack(), () => page.locator('.crumb').click()]) {
    await follow(page, 'Run95');
    await page.getByRole('treeitem', { name: 'gpt-4o' }).click();
    await back();
    await expectScroll().toBe(place);
    expect(page.url()).toBe(`${url}/runs?org=acme&page=2`);
  }
  await follow(page, 'Run95');
  await page.getByRole('treeitem', { name: 'gpt-4o' }).click();
  for (const tab of ['Events', 'Waterfall']) await follow(page, tab);
  await expectText(page.getByRole('treeitem', { selected: true })).toContain('gpt-4o');

  await follow(page, 'Cost and quality');
  await expectText(page.locator('.tiles')).toContain('$1.00');
  await restart(async () => {
    await page.getByLabel('Tenant', { exact: true }).selectOption('All');
    await expectText(page.getByRole('main')).toMatch(/The server cannot be reached$/);
    expect(await page.locator('.tiles').count()).toBe(0);
  });
});

test('an odd address says what is wrong, and long names and costs fit a phone', async () => {
  const { url, post } = await serve();
  const long = (end) => `arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/${end}`;
  await post(
    runSpan({ id: 1 }),
    modelSpan({ id: 0xab, parent: 1, model: long('k3x9'), usd: 1 }),
    scoreSpan({ id: 3, parent: 1, judge: long('judge'), node: long('node'), score: 1 }),
  );
  const page = await open(url, { viewport: { width: 375, height: 800 } });
  const [trace, id] = [hex(1, 32), hex(0xab).toUpperCase()];
  for (const [path, text] of [
    ['/nowhere/at/all', 'There is no such page'],
    [`/runs/${trace}/${id}/nothing`, 'There is no such page'],
    ['/runs/7', '32 hexadecimal digits'],
    ['/costs?from=2026-03-02&to=2026-03-01', 'is after To'],
    [`/runs/${trace}/${id}?span=${id}`, `chat ${long('k3x9')}`],
  ]) {
    await page.goto(url + path);
    await expectText(page.getByRole('main')).toContain(text);
  }
  for (const path of ['/runs', `/runs/${trace}`, '/costs']) {
    await page.goto(url + path);
    await page.locator('.card').getByText('$1.00').first().waitFor();
    const cut = await page
      .locator('html, .card, .scrolls, .name, .badge span')
      .evaluateAll((all) =>
        all.filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.className),
      );
    expect([path, cut]).toEqual([path, []]);
  }
});
