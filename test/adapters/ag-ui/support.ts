import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { HttpAgent } from '@ag-ui/client';
import jsonPatch from 'fast-json-patch';
import { expect, onTestFinished, vi } from 'vitest';
import { AgentRuntime } from '../../../src/adapters/ag-ui/index.js';
import { hashContext } from '../../../src/index.js';
import { startTracing } from '../../support/tracing.js';

export const key = { threadId: 't1' };
export const forever = () => new Promise(() => {});
export const snapshot = (state) => ({ type: 'STATE_SNAPSHOT', snapshot: state });
export const delta = (op, path, value?) => ({ type: 'STATE_DELTA', delta: [{ op, path, value }] });
export const started = ({ threadId, runId }) => ({ type: 'RUN_STARTED', threadId, runId });
export const finished = ({ threadId, runId }, fields = {}) => ({ type: 'RUN_FINISHED', threadId, runId, ...fields });
export const usage = { provider: 'openai', model: 'gpt-4o', inputTokens: 100, outputTokens: 10 };

export const say = (messageId, deltas, fields = {}) =>
  [
    { type: 'TEXT_MESSAGE_START', role: 'assistant' },
    ...deltas.map((text) => ({ type: 'TEXT_MESSAGE_CONTENT', delta: text })),
    { type: 'TEXT_MESSAGE_END' },
  ].map((event) => ({ ...event, messageId, ...fields }));

export const call = (toolCallId, toolCallName, deltas, fields = {}) =>
  [
    { type: 'TOOL_CALL_START', toolCallName },
    ...deltas.map((text) => ({ type: 'TOOL_CALL_ARGS', delta: text })),
    { type: 'TOOL_CALL_END' },
  ].map((event) => ({ ...event, toolCallId, ...fields }));

export const result = (toolCallId, content) => ({
  type: 'TOOL_CALL_RESULT',
  toolCallId,
  messageId: `${toolCallId}-result`,
  content,
});

/** A script for one whole run with these events in it. */
export const runOf =
  (...events) =>
  (input) => [started(input), ...events, finished(input)];

/** Serves what `script(input)` lists over SSE. A function in the list is awaited, and is given the response. */
export async function startServer(script) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const input = await json(request);
    requests.push({ input, headers: request.headers });
    response.setHeader('content-type', 'text/event-stream');
    for (const item of script(input)) {
      if (typeof item === 'function') await item(response);
      else response.write(`data: ${JSON.stringify(item)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** The client prints every failed run and rejected patch. */
export function silenceClient() {
  for (const level of ['warn', 'error']) vi.spyOn(console, level).mockImplementation(() => {});
}

/** A traced, observed `HttpAgent` on thread `t1` of a scripted server. */
export async function setUp(script, { processor = {}, runtime: options = {}, agent: config = {}, attach = {} } = {}) {
  silenceClient();
  const tracing = startTracing(processor);
  const server = await startServer(script);
  const commits = [];
  const seen = [];
  const runtime = new AgentRuntime({
    busObserver: (_key, tag, state) => commits.push([tag, state]),
    eventObserver: (_key, event) => seen.push(event),
    ...options,
  });
  const agent = new HttpAgent({ url: server.url, threadId: 't1', agentId: 'planner', ...config });
  const detach = runtime.attach(agent, attach);
  return {
    ...server,
    tracing,
    runtime,
    agent,
    detach,
    commits,
    seen,
    until: (type) => vi.waitFor(() => expect(seen.map((event) => event.type)).toContain(type), 20_000),
    statuses: () => tracing.ofType('agent.output').map(({ payload }) => payload.content.metadata.run_status),
    runSpans: async () => (await tracing.exported()).filter((span) => span.attributes['spanledger.kind'] === 'run'),
  };
}

/** The states that another library makes of the events' patches, each checked against its hashes and its time. */
export function replay(changes, { hashes = true } = {}) {
  let state = {};
  let time = 0n;
  return changes.map(({ payload, metadata, timestamp_ns }) => {
    if (hashes) expect(payload.state.before_hash).toBe(hashContext(state));
    state = jsonPatch.applyPatch(state, structuredClone(metadata.patch), true, false).newDocument;
    if (hashes) expect(payload.state.after_hash).toBe(hashContext(state));
    expect(BigInt(timestamp_ns)).toBeGreaterThan(time);
    time = BigInt(timestamp_ns);
    return state;
  });
}
