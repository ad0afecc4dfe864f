import { expect, onTestFinished, test } from 'vitest';
import { AgentRuntime } from '../../src/adapters/ag-ui/index.js';
import { hex, modelSpan, runSpan, serve } from '../server/support.js';
import { containing, expectText, expectTexts, follow, runRows, useBrowser } from './support.js';

const open = useBrowser();
const usage = { inputTokens: 100, outputTokens: 10 };

function commit(threadId, state, tag) {
  const runtime = new AgentRuntime();
  onTestFinished(() => runtime.dispose());
  runtime.bus({ threadId }).setAgentState(state, tag);
}

test('an empty page says where to send spans, and follows a run as it goes', async () => {
  const { url, recorder, flush } = await serve();
  const page = await open(url);
  const main = page.getByRole('main');
  await expectText(main).toContain(`OTEL_EXPORTER_OTLP_ENDPOINT=${url}`);

  const agent = recorder.startAgent({ name: 'Planner' });
  agent.toolCall({ name: 'search' });
  await flush();
  await expectTexts(runRows(page)).toEqual(containing('incomplete'));
  await follow(page, 'Planner');
  await expectText(main).toContain("This run's root span has not arrived");
  await expectText(page.getByRole('treeitem')).toContain('search');

  agent.end();
  await flush();
  await expectTexts(page.getByRole('treeitem')).toEqual(containing('Planner', 'search'));
  await expectText(main).not.toContain('has not arrived');
});

test('a page says when the server is away, and catches up when it is back', async () => {
  const { url, post, restart } = await serve();
  await post(modelSpan({ id: 2, parent: 1 }));
  const page = await open(url);
  await expectTexts(runRows(page)).toHaveLength(1);
  await restart(() => expectText(page.getByRole('status')).toBe('Reconnecting…'));
  await expect.poll(() => post(runSpan({ trace: 2, id: 1, start: 5 })).then(() => 'sent')).toBe('sent');
  await expectTexts(runRows(page)).toEqual(containing('succeeded', 'incomplete'));
  await expectText(page.getByRole('status')).toBe('Live');
});

test('a link to a run that has not arrived opens it when it does', async () => {
  const { url, post } = await serve();
  const page = await open(`${url}/runs/${hex(1, 32)}`);
  await expectText(page.getByRole('main')).toBe('No such run has arrived');
  await post(runSpan({ id: 1 }));
  await expectText(page.getByRole('heading', { level: 1 })).toBe('Planner');
});

test('with content off, the run and the bus say how to turn it on', async () => {
  const { url, recorder, flush } = await serve();
  await recorder.agent({ name: 'Planner', input: 'secret' }, () =>
    recorder.toolCall({ name: 'search', input: 'secret' }),
  );
  commit('t', { note: 'secret' }, 'ui.edit');
  await flush();
  const page = await open(url);
  await follow(page, 'Planner');
  await follow(page, 'Conversation');
  await expectText(page.getByRole('note')).toContain('captureContent: true');
  await expectTexts(page.getByRole('listitem')).toEqual(containing('Tool: search'));
  await follow(page, 'Bus inspector');
  await expectText(page.getByRole('note')).toMatch(/Diffs.*captureContent: true/);
  await expectText(page.getByLabel('Selected entry')).toContain('The patch was not recorded');
});

test('unknown cost never reads as zero, and neither does a tiny one', async () => {
  const { url, post } = await serve();
  await post(
    ...[1, 2, 3].map((trace) => runSpan({ trace, id: 1, start: -trace })),
    modelSpan({ trace: 1, id: 2, parent: 1, model: 'llama' }),
    modelSpan({ trace: 2, id: 2, parent: 1, model: 'llama' }),
    modelSpan({ trace: 2, id: 3, parent: 1, usd: 2 }),
    modelSpan({ trace: 3, id: 2, parent: 1, usd: 0.00000002 }),
  );
  const page = await open(url);
  await expectTexts(runRows(page)).toEqual(containing('110 unavailable', '220 ≥ $2.00000000', '110 $0.00000002'));
  await follow(page, 'Cost and quality');
  await expectText(page.getByRole('region', { name: 'By model' })).toContain('llama 2 220 unavailable');
  await follow(page, 'Show those runs');
  await expectTexts(runRows(page)).toHaveLength(2);
});

test('markup in any name or content stays text in every view', async () => {
  const text = '"><img src=x onerror=alert(1)><b id=made>%2F&a=#</b>';
  const { url, recorder, flush } = await serve({ captureContent: true, orgId: text });
  await recorder.agent({ name: text, input: text, conversationId: text }, () => {
    recorder.modelCall({ model: text, usage, output: text });
    recorder.toolCall({ name: text, input: { [text]: text }, error: new Error(text) });
    recorder.handoff({ from: text, to: '__proto__', context: text, reason: text });
    recorder.emit('evaluation.result', { evaluation: { name: text, node_key: text, success: true, score: 1 } });
  });
  commit(text, { [text]: text }, text);
  await flush();

  const page = await open(url);
  const steps = [
    [undefined, runRows(page)],
    [text, page.getByLabel('Selected span')],
    ['Agents and handoffs', page.getByRole('table', { name: 'Handoffs' })],
    ['Conversation', page.getByRole('list', { name: 'Conversation' })],
    ['Events', page.getByRole('list', { name: 'Events' })],
    ['Bus inspector', page.getByRole('region', { name: 'State' })],
    ['Cost and quality', page.getByRole('region', { name: 'Scores' })],
    [text, runRows(page)],
  ];
  for (const [link, place] of steps) {
    if (link) await page.getByRole('link', { name: link, exact: true }).first().click();
    await expectText(place).toContain(text);
    expect(await page.locator('main img, #made').count()).toBe(0);
  }
});

test('the page is served under a policy that allows only its own files', async () => {
  const policy = (await (await serve()).request('/')).headers.get('content-security-policy');
  expect(policy).toContain("default-src 'none'; script-src 'self'; style-src 'self'");
  expect(policy).not.toMatch(/unsafe|\*|https?:/);
});

test('the last span of a long run can be reached by key, by link and by scrolling', async () => {
  const { url, post } = await serve();
  const calls = Array.from({ length: 1999 }, (_, index) =>
    modelSpan({ id: index + 2, parent: 1, model: `m${index}`, start: index }),
  );
  await post(...calls, runSpan({ id: 1, end: 2100 }));
  const page = await open(`${url}/runs/${hex(1, 32)}`);
  const tree = page.getByRole('tree');
  const last = page.getByRole('treeitem', { name: 'm1998' });
  await tree.press('End');
  await expectText(page.getByLabel('Selected span')).toContain('chat m1998');
  await page.reload();
  await last.waitFor();
  await tree.press('Home');
  await last.waitFor({ state: 'detached' });
  await tree.hover();
  await page.mouse.wheel(0, 100_000);
  await last.waitFor();
});
