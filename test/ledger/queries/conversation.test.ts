import { expect, test } from 'vitest';
import { instrumentOpenAIAgents } from '../../../src/adapters/openai-agents/index.js';
import { withOrg } from '../../../src/index.js';
import { idsOf, serve } from '../../server/support.js';
import { askThenPause, chatInOneTrace, chatOnThread, HEBREW, richHistory } from '../../ui/scenes.js';

const usage = { inputTokens: 10, outputTokens: 1 };
const QUESTIONS = ['yes', 'yes', ...Array.from({ length: 17 }, (_, index) => `Question ${index}`), 'yes'];
const exchanges = (questions) => questions.flatMap((text, index) => [`user: ${text}`, `assistant: Answer ${index}`]);
const line = ({ type, role, text, name }) => `${role ?? type}: ${text ?? name}`;

/** The turns of the one run that `work` makes. */
async function turnsOf(work) {
  const { recorder, flush, get } = await serve({ captureContent: true });
  instrumentOpenAIAgents();
  await work(recorder);
  await flush();
  const { items } = await get('runs');
  expect(items).toHaveLength(1);
  return (await get('run/conversation', idsOf(items[0]))).items;
}

test.each([true, false])('twenty exchanges in one trace are all there (with history: %s)', async (remembers) => {
  expect((await turnsOf(() => chatInOneTrace(QUESTIONS, { remembers }))).map(line)).toEqual(exchanges(QUESTIONS));
});

test.each([1, 5, 40])('twenty exchanges in one agent are all there, with the last %i messages resent', async (kept) => {
  const turns = await turnsOf((recorder) =>
    recorder.agent({ name: 'Chat' }, () => {
      const history = [];
      for (const [index, content] of QUESTIONS.entries()) {
        history.push({ role: 'user', content });
        recorder.modelCall({ model: 'm', usage, input: history.slice(-kept), output: `Answer ${index}` });
        history.push({ role: 'assistant', content: `Answer ${index}` });
      }
    }),
  );
  expect(turns.map(line)).toEqual(exchanges(QUESTIONS));
});

test('a question that the history has too stands in both places', async () => {
  const said = ['user: yes', 'assistant: Are you sure?', 'user: yes'];
  const input = said.map((text) => ({ role: text.split(': ')[0], content: text.split(': ')[1] }));
  const turns = await turnsOf((recorder) =>
    recorder.agent({ name: 'Chat', input: 'yes' }, () =>
      recorder.modelCall({ model: 'm', usage, input, output: 'Done' }),
    ),
  );
  expect(turns.map(line)).toEqual([...said, 'assistant: Done']);
});

test('a history keeps its system prompt, tool calls and images, under their roles', async () => {
  expect(await turnsOf(richHistory)).toMatchObject([
    { role: 'system', text: 'Handle returns.' },
    { role: 'user', text: HEBREW, earlier: true },
    { type: 'tool', name: 'find_order', input: { id: 'A-1042' }, output: 'delivered' },
    { role: 'assistant', text: 'Please send a photo.', earlier: true },
    { role: 'user', text: '', attachments: [{}] },
    { role: 'assistant', text: 'That is a dent.', agent: 'Returns' },
  ]);
});

test('equal answers and equal errors each stand once for each time', async () => {
  const turns = await turnsOf((recorder) =>
    recorder.agent({ name: 'Board', input: 'May we?' }, async () => {
      for (const name of ['A', 'B', 'C']) await recorder.agent({ name, input: 'May we?' }, () => 'Approved');
      for (const model of ['a', 'b', 'c']) recorder.modelCall({ model, error: new Error('Overloaded') });
      return 'Approved';
    }),
  );
  const thrice = (text) => expect.stringContaining(text);
  expect(turns.map(line)).toEqual([
    'user: May we?',
    ...Array(3).fill('assistant: Approved'),
    ...Array(3).fill(thrice('Overloaded')),
  ]);
});

test("a call to an agent comes before that agent's answer, and a call that waits is shown", async () => {
  expect(await turnsOf(askThenPause)).toMatchObject([
    { text: 'Refund my kettle' },
    { name: 'ask_expert', output: 'It is covered.' },
    { role: 'user', text: 'Is it covered?' },
    { agent: 'Expert', text: 'It is covered.' },
    { name: 'refund', input: { cents: 1250 }, status: 'paused' },
  ]);
});

test("an emitted call's output keeps all its fields", async () => {
  const [tool, output] = [
    { name: 'pay', version: '1', integration: 'service' },
    { result: 'ok', receipt: 7 },
  ];
  const turns = await turnsOf((recorder) =>
    recorder.agent({ name: 'Clerk' }, () => recorder.emit('tool.call', { tool, input: { cents: 5 }, output })),
  );
  expect(turns).toMatchObject([{ input: { cents: 5 }, output }]);
});

test("a conversation has all runs of one tenant's id, each message once, on every page", async () => {
  const { flush, get } = await serve({ captureContent: true, prices: { 'gpt-4o-mini': { input: 1, output: 10 } } });
  const questions = [...QUESTIONS, 'a', 'b', 'c', 'd', 'e', 'yes', 'f'];
  await chatOnThread('t-12', questions);
  await chatOnThread('t-120', ['another thread']);
  await withOrg('globex', () => chatOnThread('t-12', ['another tenant']));
  await flush();
  const pages = await Promise.all(
    [1, 2].map((page) => get('conversation', { org: 'acme', conversation: 't-12', page })),
  );
  const turns = pages.flatMap(({ items }) => items.flatMap((item) => item.turns));
  expect(turns.map(line)).toEqual(['system: Be kind.', ...exchanges(questions)]);
  expect(pages[1]).toMatchObject({ total: 27, spend: { calls: 27, usd: 0.0054 } });
}, 60_000);
