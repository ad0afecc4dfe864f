import { expect, test } from 'vitest';
import { createRecorder } from '../../../src/index.js';
import { startTracing, textOf } from '../../support/tracing.js';
import { CARD, maskCards, maskPasswords, SECRET } from './helpers.js';

const recorder = createRecorder({ framework: 'loop' });

/** Records the value in each place where content can stand, and gives what is exported. */
async function recordedEverywhere(value, redact) {
  const tracing = startTracing({ captureContent: true, redact });
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  const input = [
    { role: 'user', content: text },
    { role: 'assistant', tool_calls: [{ id: '1', function: { name: 't', arguments: text } }] },
    { role: 'tool', tool_call_id: '1', content: text },
  ];
  await recorder.agent({ name: 'a', input: value }, () => {
    recorder.modelCall({ model: 'm', input, output: text });
    recorder.toolCall({ name: 't', input: value, output: { content: [{ type: 'text', text }] }, error: text });
    recorder.handoff({ from: 'a', to: 'b', context: value, reason: text });
    recorder.emit('agent.input', { content: { role: 'human', message: text } });
  });
  const attributes = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.input.messages': JSON.stringify(input),
    'gen_ai.tool.call.arguments': text,
    'app.note': text,
  };
  tracing.provider.getTracer('client').startSpan('chat', { attributes }).end();
  const spans = await tracing.exported();
  expect(tracing.problems).toEqual([]);
  expect(spans).toHaveLength(6);
  return { spans, text: textOf(spans) + JSON.stringify(tracing.events) };
}

test.each(['1234567890123456', '12345678901234567891'])('JSON text with %s is redacted by key', async (seed) => {
  const { spans, text } = await recordedEverywhere(`{"password":"${SECRET}","seed":${seed}}`, maskPasswords);
  expect(text).not.toContain(SECRET);
  for (const span of spans) expect(textOf([span])).toContain(`:${seed}}`);
  expect(spans.at(-1).attributes['app.note']).toBe(`{"password":"***","seed":${seed}}`);
});

test('JSON text inside JSON text is redacted by key', async () => {
  const nested = JSON.stringify({ body: JSON.stringify(JSON.stringify({ password: SECRET })) });
  expect((await recordedEverywhere(nested, maskPasswords)).text).not.toContain(SECRET);
});

test.each([
  ['in prose', `Pay with ${CARD}.`],
  ['with spaces', '4111 1111 1111 1111'],
  ['as a number', { card: Number(CARD) }],
  ['as a number that a double cannot hold', `{"card":${CARD}113}`],
  ['as a key', { [CARD]: 'visa' }],
  ['after a line break in JSON text', JSON.stringify({ note: `Card:\n${CARD}` })],
  ['after a line break in JSON text that was cut off', `{"note":"Card:\\n${CARD}`],
])("the docs' maskCards masks a card %s", async (_where, value) => {
  const { text } = await recordedEverywhere(value, maskCards);
  expect(text).toContain('[card]');
  expect(text).not.toMatch(/4111 ?1111/);
});

test("the docs' maskCards leaves times, fractions and short numbers alone", () => {
  const value = { at: 1_800_000_000_000, score: 0.2345678901234567, order: 'No. 4711', paid: true, note: null };
  expect(maskCards(value)).toEqual(value);
});

test("a long number does not hide a credential in another library's settings", async () => {
  const { provider, exported } = startTracing({ captureContent: true });
  const attributes = { 'llm.invocation_parameters': `{"api_key":"${SECRET}","seed":12345678901234567891}` };
  provider.getTracer('client').startSpan('chat', { attributes }).end();
  expect((await exported())[0].attributes['llm.invocation_parameters']).toBe('{"seed":12345678901234567891}');
});
