import { EventEmitter } from 'node:events';
import { createRequire } from 'node:module';
import { OpenAIRealtimeWebSocket, RealtimeAgent, RealtimeSession } from '@openai/agents/realtime';
import { expect, test, vi } from 'vitest';
import { withOrg } from '../../../src/index.js';
import { pathsOf, textOf } from '../../support/tracing.js';
import { startTraced, toolWith } from './helpers.js';

/** The SDK's real session and transport, on a socket that the test speaks through. */
async function connect(agent, sdk = { OpenAIRealtimeWebSocket, RealtimeSession }) {
  const events = new EventEmitter();
  const socket = {
    url: 'wss://api.openai.com/v1/realtime',
    readyState: 1,
    addEventListener: (type, listener) => events.on(type, listener),
    removeEventListener: (type, listener) => events.off(type, listener),
    send() {},
    close: () => events.emit('close'),
  };
  const transport = new sdk.OpenAIRealtimeWebSocket({
    createWebSocket: async () => socket,
    skipOpenEventListeners: true,
  });
  const session = new sdk.RealtimeSession(agent, { transport, model: 'gpt-realtime' });
  await withOrg('globex', () => session.connect({ apiKey: 'test' }));
  const say = (event) => events.emit('message', { data: JSON.stringify({ event_id: 'e', ...event }) });
  const ask = (response_id, name, text = '{}') => {
    say({ type: 'response.created', response: { id: response_id } });
    const item = {
      id: `item_${name}`,
      type: 'function_call',
      status: 'completed',
      name,
      call_id: `call_${name}`,
      arguments: text,
    };
    say({ type: 'response.output_item.done', response_id, output_index: 0, item });
  };
  return { session, say, ask };
}

test("a session's responses, transcriptions and tools are counted for its tenant", async () => {
  const traced = startTraced({ captureContent: false });
  const { session, say, ask } = await connect(new RealtimeAgent({ name: 'Voice', tools: [toolWith('find')] }));
  say({ type: 'session.updated', session: { audio: { input: { transcription: { model: 'gpt-4o-transcribe' } } } } });
  say({
    type: 'conversation.item.input_audio_transcription.completed',
    item_id: 'said',
    content_index: 0,
    transcript: 'zq-private',
    usage: {
      type: 'tokens',
      input_tokens: 100,
      output_tokens: 10,
      total_tokens: 110,
      input_token_details: { audio_tokens: 100, text_tokens: 0 },
    },
  });
  ask('r1', 'find', '{"for":"zq-private"}');
  const usage = {
    input_tokens: 1500,
    output_tokens: 500,
    total_tokens: 2000,
    input_token_details: { text_tokens: 500, audio_tokens: 1000, cached_tokens: 0 },
    output_token_details: { text_tokens: 100, audio_tokens: 400 },
  };
  say({ type: 'response.done', response: { id: 'r1', status: 'completed', output: [], usage } });
  await vi.waitFor(() => expect(traced.ofType('tool.call')).toHaveLength(1), 20_000);
  session.close();

  // Per million tokens: transcription $6 of audio and $10 out; gpt-realtime $4 and $16 of text, $32 and $64 of audio.
  const costs = traced.ofType('cost.record').map(({ org_id, payload }) => [org_id, payload.cost.api_cost_usd]);
  expect(costs).toEqual([
    ['globex', 0.0007],
    ['globex', 0.0612],
  ]);
  expect(traced.statuses()).toEqual(['Voice succeeded', 'Realtime session succeeded']);
  expect(textOf(await traced.exported())).not.toContain('zq-private');
  expect(traced.problems).toEqual([]);
});

test('a handoff starts the next agent, and a response that is cut off is a call without usage', async () => {
  const traced = startTraced();
  const { session, say, ask } = await connect(
    new RealtimeAgent({ name: 'A', handoffs: [new RealtimeAgent({ name: 'B' })] }),
  );
  ask('r1', 'transfer_to_B');
  say({
    type: 'response.done',
    response: { id: 'r1', status: 'completed', usage: { input_tokens: 5, output_tokens: 1 } },
  });
  await vi.waitFor(() => expect(traced.ofType('agent.handoff')).toHaveLength(1), 20_000);
  say({ type: 'response.created', response: { id: 'r2' } });
  session.close();
  expect(pathsOf(await traced.exported()).filter((path) => path.includes('chat'))).toEqual(
    ['A', 'B'].map((name) => `invoke_workflow Realtime session > invoke_agent ${name} > chat gpt-realtime`),
  );
  expect(traced.tokens()).toEqual(['A 5']);
});

test('a session of a second copy of the SDK is counted too', async () => {
  const traced = startTraced();
  const { realtime } = createRequire(import.meta.url)('@openai/agents');
  const { session, say } = await connect(new realtime.RealtimeAgent({ name: 'Voice' }), realtime);
  const usage = { input_tokens: 1000, output_tokens: 100 };
  say({ type: 'response.done', response: { id: 'r1', status: 'completed', usage } });
  session.close();
  const costs = traced.ofType('cost.record').map(({ org_id, payload }) => [org_id, payload.cost.api_cost_usd]);
  expect(costs).toEqual([['globex', 0.0056]]);
  expect(traced.statuses()).toEqual(['Voice succeeded', 'Realtime session succeeded']);
});
