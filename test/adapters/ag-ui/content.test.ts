import { expect, test } from 'vitest';
import { textOf } from '../../support/tracing.js';
import { call, delta, key, replay, result, runOf, say, setUp, snapshot } from './support.js';

const SECRET = 'zq-private-7731';

async function record(events, processor = {}, agentConfig = {}, parameters = {}) {
  const script = typeof events === 'function' ? events : runOf(...events);
  const scene = await setUp(script, { processor: { captureContent: true, ...processor }, agent: agentConfig });
  await scene.agent.runAgent(parameters);
  const [run] = await scene.runSpans();
  const logText = run.attributes['spanledger.source.events'];
  const spans = await scene.tracing.exported();
  const text = textOf([...spans, ...scene.tracing.originals()]);
  const changes = scene.tracing.ofType('agent.state.change');
  return { ...scene, spans, text, changes, logText, log: logText && JSON.parse(logText) };
}

test('the log has each event with its time and joined deltas, and deltas make no spans', async () => {
  const before = Date.now();
  const [a, b] = [say('a', Array(500).fill('a')), say('b', Array(500).fill('b'))];
  const { log, spans } = await record([
    ...a.flatMap((event, index) => [event, b[index]]),
    ...call('c', 't', ['{', '}']),
  ]);
  expect(log.map(({ type, delta }) => delta ?? type)).toEqual([
    ...['RUN_STARTED', 'TEXT_MESSAGE_START', 'TEXT_MESSAGE_START', 'a'.repeat(500), 'b'.repeat(500)],
    ...['TEXT_MESSAGE_END', 'TEXT_MESSAGE_END', 'TOOL_CALL_START', '{}', 'TOOL_CALL_END', 'RUN_FINISHED'],
  ]);
  expect(log.filter(({ at }) => at >= before && at <= Date.now())).toEqual(log);
  expect(spans.map((span) => span.attributes['spanledger.kind'])).toEqual(['event', 'tool', 'run']);
});

test.each([
  ['many events', Array(1500).fill({ type: 'CUSTOM', name: 'n', value: 1 })],
  ['large events', Array(20).fill({ type: 'CUSTOM', name: 'n', value: 'é'.repeat(20_000) })],
  ['a long text', say('m', ['x'.repeat(300_000)])],
])('a log of %s is cut, keeps its ending and counts what it left out', async (_what, events) => {
  const { log, logText } = await record(events);
  expect(Buffer.byteLength(logText)).toBeLessThanOrEqual(256 * 1024);
  expect(log.length).toBeLessThanOrEqual(1002);
  expect(log.slice(-2)).toMatchObject([
    { type: 'RUN_FINISHED' },
    { type: 'SHORTENED', omitted: events.length + 2 - (log.length - 1) },
  ]);
});

test('with content off there is no log and no patch, and hashes are still real', async () => {
  const events = [snapshot({ [SECRET]: SECRET }), { type: 'CUSTOM', name: 'n', value: SECRET }];
  const { text, log, changes } = await record(events, { captureContent: false });
  expect(text).not.toContain(SECRET);
  expect([log, changes.map(({ metadata }) => metadata)]).toEqual([undefined, [{ tag: 'agui.snapshot' }]]);
});

test('a redactor that goes by field names is not bypassed by paths or JSON text', async () => {
  const redact = (value) => JSON.parse(JSON.stringify(value, (name, field) => (name === 'password' ? '***' : field)));
  const json = JSON.stringify({ password: SECRET });
  const history = [
    {
      id: 'h1',
      role: 'assistant',
      toolCalls: [{ id: 'old', type: 'function', function: { name: 't', arguments: json } }],
    },
    { id: 'h2', role: 'tool', toolCallId: 'old', content: json },
  ];
  const events = [
    snapshot({ user: {} }),
    delta('add', '/user/password', { old: SECRET }),
    delta('add', '/user/password/new', SECRET),
    delta('add', '/n', 1),
    ...call('c', 'login', [json.slice(0, 5), json.slice(5)]),
    result('c', json),
    { type: 'ACTIVITY_SNAPSHOT', messageId: 'a', activityType: 'form', content: {} },
    { type: 'ACTIVITY_DELTA', messageId: 'a', activityType: 'form', patch: delta('add', '/password', SECRET).delta },
    { type: 'MESSAGES_SNAPSHOT', messages: history },
  ];
  const { text, changes, spans, runtime } = await record(events, { redact }, { initialMessages: history });
  expect(text).not.toContain(SECRET);
  expect(replay(changes).at(-1)).toEqual({ user: { password: '***' }, n: 1 });
  const states = spans.filter((span) => span.attributes['spanledger.kind'] === 'state');
  expect(states.map((span) => span.attributes['spanledger.hash_form'])).toEqual([
    undefined,
    'redacted',
    'redacted',
    'redacted',
  ]);
  expect(runtime.bus(key).agentState.user.password.new).toBe(SECRET);
});

test('a redactor that goes by pattern sees text that was split over deltas', async () => {
  const redact = (value) => JSON.parse(JSON.stringify(value).replaceAll(SECRET, '***'));
  const halves = [SECRET.slice(0, 8), SECRET.slice(8)];
  const raw = halves.map((token) => ({ type: 'RAW', event: { token } }));
  const { text, log } = await record([...say('m', halves), ...raw], { redact });
  for (const half of halves) expect(text).not.toContain(half);
  expect(log).toContainEqual(expect.objectContaining({ type: 'TEXT_MESSAGE_CONTENT', delta: '***' }));
  expect(log).toContainEqual(expect.objectContaining({ type: 'RAW', count: 2 }));
});

test('a redactor that throws withholds one patch, and the next makes up for it', async () => {
  const redact = (value) => (JSON.stringify(value).includes(SECRET) ? JSON.parse('{') : value);
  const { text, changes } = await record([snapshot({ a: 1, s: SECRET }), snapshot({ a: 1, b: 2 })], { redact });
  expect(text).not.toContain(SECRET);
  expect(changes[0].metadata.patch).toBeUndefined();
  expect(replay(changes.slice(1), { hashes: false })).toEqual([{ a: 1, b: 2 }]);
});

test('keys in headers, forwarded properties and passed-through metadata are not recorded', async () => {
  const carrying = { metadata: { apiKey: SECRET }, rawEvent: { Authorization: SECRET } };
  const script = (input) => {
    const [start, ...rest] = runOf(...say('m', ['hi'], carrying), { type: 'RAW', event: carrying })(input);
    return [{ ...start, input }, ...rest];
  };
  const { text } = await record(
    script,
    {},
    { headers: { Authorization: SECRET } },
    { forwardedProps: { key: SECRET } },
  );
  expect(text).toContain('hi');
  expect(text).not.toContain(SECRET);
});

test('inline media in state, messages and the log becomes type, size and hash', async () => {
  const value = Buffer.alloc(3_000_000, 1).toString('base64');
  const image = { type: 'image', source: { type: 'data', value, mimeType: 'image/png' } };
  const initialMessages = [{ id: 'u', role: 'user', content: [image] }];
  const events = [
    snapshot({ photo: `data:image/png;base64,${value}` }),
    { type: 'MESSAGES_SNAPSHOT', messages: initialMessages },
  ];
  const { text, log, changes, tracing } = await record(events, {}, { initialMessages });
  const described = { type: 'image/png', size: 3_000_000, hash: expect.stringMatching(/^sha256:/) };
  expect(changes[0].metadata.patch).toEqual([{ op: 'add', path: '/photo', value: described }]);
  expect(log[1].snapshot).toEqual({ photo: described });
  expect(text.length).toBeLessThan(20_000);
  expect(tracing.problems).toEqual([]);
});
