import { once } from 'node:events';
import { createServer } from 'node:http2';
import { Readable } from 'node:stream';
import { InvokeAgentCommand, RetrieveCommand } from '@aws-sdk/client-bedrock-agent-runtime';
import { trace } from '@opentelemetry/api';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import {
  AgentScript,
  chunk,
  frame,
  oneToolRun,
  scriptedClient,
  streamOf,
} from '../../../examples/bedrock/scripted-service.mjs';
import { instrumentBedrock } from '../../../src/adapters/bedrock/index.js';
import { withOrg } from '../../../src/index.js';
import { pathsOf, startTracing } from '../../support/tracing.js';
import { drain, invoke, ORDER, open, outcomeOf, payloads, REQUEST } from './helpers.js';

const promptTokens = (tracing) => payloads(tracing, 'cost.record').map(({ cost }) => cost.prompt_tokens);

test.each([
  [undefined, true, 1, 2],
  [true, true, 8, 2],
  [false, false, 1, 0],
])('enableTrace %s is sent as %s, and the caller gets %i events', async (enableTrace, sent, yielded, calls) => {
  const tracing = startTracing();
  let body = {};
  const client = scriptedClient((request) => {
    body = JSON.parse(new TextDecoder().decode(request.body));
    return streamOf(body.enableTrace ? oneToolRun(ORDER) : [chunk(ORDER.answer)]);
  });
  const command = new InvokeAgentCommand(Object.freeze({ ...REQUEST, enableTrace }));
  const { events } = await drain((await instrumentBedrock(client).send(command)).completion);
  expect([body.enableTrace, command.input.enableTrace]).toEqual([sent, enableTrace]);
  expect(events).toHaveLength(yielded);
  expect(tracing.ofType('model.invoke')).toHaveLength(calls);
  expect(outcomeOf(tracing)).toMatchObject({ run_status: 'succeeded', enable_trace: sent, session_id: 'chat-1' });
});

test('the caller gets the same response as without tracing', async () => {
  startTracing({ captureContent: true });
  const events = [...oneToolRun(ORDER), { files: { files: [{ name: 'a.csv', bytes: 'YQ==' }] } }];
  const [plain, traced] = await Promise.all(
    [(client) => client, instrumentBedrock].map(async (wrap) => {
      const client = wrap(scriptedClient(() => streamOf(events)));
      const { completion, ...rest } = await client.send(new InvokeAgentCommand({ ...REQUEST, enableTrace: true }));
      return { ...rest, ...(await drain(completion)) };
    }),
  );
  expect(plain.events).toHaveLength(events.length);
  expect(traced).toEqual(plain);
});

test('a chunk reaches the caller while the service holds the next', async () => {
  startTracing();
  let release = () => {};
  const seen = new Promise((resolve) => {
    release = resolve;
  });
  async function* events() {
    yield chunk('one');
    await seen;
    yield chunk('two');
  }
  const texts = [];
  for await (const event of await open(events())) {
    texts.push(Buffer.from(event.chunk.bytes).toString());
    release();
  }
  expect(texts).toEqual(['one', 'two']);
});

test('the answer is whole wherever chunks split its bytes', async () => {
  const tracing = startTracing({ captureContent: true });
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: 'grapheme', minLength: 1 }), fc.nat(), async (text, at) => {
      const bytes = Buffer.from(text);
      const cut = at % bytes.length;
      await invoke([chunk(bytes.subarray(0, cut)), chunk(bytes.subarray(cut))]);
      expect(outcomeOf(tracing).raw_output).toBe(text);
    }),
    { seed: 4, numRuns: 30 },
  );
});

test('a socket that dies after a tool fails the run, keeps its usage and throws the same error', async () => {
  const tracing = startTracing();
  const reset = new Error('socket hang up');
  async function* events() {
    yield* oneToolRun(ORDER).slice(0, 5);
    throw reset;
  }
  expect((await invoke(events())).error).toBe(reset);
  expect(outcomeOf(tracing).run_status).toBe('failed');
  expect(tracing.ofType('model.invoke').map((event) => event.metadata?.run_status)).toEqual([undefined, 'failed']);
  expect(promptTokens(tracing)).toEqual([100]);
  expect(payloads(tracing, 'tool.call').map((call) => call.error)).toEqual([undefined]);
});

test('a request that the service refuses is a failed run', async () => {
  const tracing = startTracing();
  await expect(open([{ throttlingException: { message: 'Slow down' } }])).rejects.toThrow('Slow down');
  expect(outcomeOf(tracing)).toMatchObject({ run_status: 'failed', error: 'ThrottlingException' });
  expect(tracing.processor.stats().openRuns).toBe(0);
});

test('a request that the SDK retries is one run', async () => {
  const tracing = startTracing();
  const busy = { statusCode: 503, headers: {}, body: Readable.from([Buffer.from('{}')]) };
  const responses = [busy, streamOf(oneToolRun(ORDER))];
  const client = instrumentBedrock(scriptedClient(() => responses.shift(), { maxAttempts: 2 }));
  await drain((await client.send(new InvokeAgentCommand(REQUEST))).completion);
  expect(payloads(tracing, 'agent.output').map(({ content }) => content.metadata.run_status)).toEqual(['succeeded']);
});

test("a caller's abort signal in mid-stream is no failure, over the SDK's own HTTP handler", async () => {
  const tracing = startTracing();
  const server = createServer((_request, response) => {
    response.writeHead(200);
    for (const event of oneToolRun(ORDER).slice(0, 5)) response.write(frame(event));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const client = scriptedClient(undefined, {
    requestHandler: {},
    endpoint: `http://127.0.0.1:${server.address().port}`,
  });
  onTestFinished(() => {
    client.destroy();
    server.close();
  });
  const abort = new AbortController();
  const command = new InvokeAgentCommand({ ...REQUEST, enableTrace: true });
  const { completion } = await instrumentBedrock(client).send(command, { abortSignal: abort.signal });
  const stream = completion[Symbol.asyncIterator]();
  for (let index = 0; index < 5; index++) await stream.next();
  abort.abort();
  await stream.next().catch(() => {});
  expect(outcomeOf(tracing).run_status).toBe('cancelled');
  expect(promptTokens(tracing)).toEqual([100]);
});

test.each([
  [false, 'succeeded'],
  [true, 'cancelled'],
])('leaving at the first chunk, with streamFinalResponse %s, is %s', async (streamFinalResponse, status) => {
  const tracing = startTracing();
  const request = { enableTrace: false, streamingConfigurations: { streamFinalResponse } };
  for await (const _ of await open([chunk('It is')], request)) break;
  expect(outcomeOf(tracing).run_status).toBe(status);
});

test('a stream that stops before any answer is incomplete', async () => {
  const tracing = startTracing();
  await invoke(oneToolRun(ORDER).slice(0, 3));
  expect(outcomeOf(tracing).run_status).toBe('incomplete');
  expect(tracing.ofType('tool.call').map((event) => event.metadata.run_status)).toEqual(['incomplete']);
});

test('a streamed answer that stops while its model call is open is incomplete', async () => {
  const tracing = startTracing();
  await invoke([oneToolRun(ORDER)[0], chunk('It is')], { streamingConfigurations: { streamFinalResponse: true } });
  expect(outcomeOf(tracing).run_status).toBe('incomplete');
});

test('a stream that is never read ends incomplete at shutdown', async () => {
  const tracing = startTracing();
  await open(oneToolRun(ORDER));
  await tracing.processor.shutdown();
  expect(outcomeOf(tracing).run_status).toBe('incomplete');
});

test('a second loop over the stream adds what it reads to the same run, once', async () => {
  const tracing = startTracing({ multiTenant: true });
  const completion = await withOrg('initech', () => open(oneToolRun(ORDER), { enableTrace: true }));
  let read = 0;
  for await (const _ of completion) if (++read === 2) break;
  await withOrg('other', () => drain(completion));
  expect(promptTokens(tracing)).toEqual([100, 100]);
  expect(tracing.ofType('model.invoke')).toHaveLength(2);
  expect(new Set(tracing.events.map((event) => `${event.org_id} ${event.trace_id}`)).size).toBe(1);
  expect(tracing.processor.stats().openRuns).toBe(0);
});

test('usage that arrives after an eviction keeps its tenant, model and price', async () => {
  const tracing = startTracing({ multiTenant: true, maxOpenRuns: 1 });
  const completion = await withOrg('initech', () => open(new AgentScript('A').model(), { enableTrace: true }));
  const stream = completion[Symbol.asyncIterator]();
  await stream.next();
  await withOrg('other', () => invoke([chunk('Hi')]));
  await stream.next();
  expect(tracing.ofType('cost.record').map((event) => [event.org_id, event.payload.cost.api_cost_usd])).toEqual([
    ['initech', expect.closeTo((100 * 3 + 10 * 15) / 1e6, 12)],
  ]);
});

test("the transport's spans nest under the run, and the reader's do not", async () => {
  const tracing = startTracing();
  const mark = (name) => trace.getTracer('app').startSpan(name).end();
  const client = scriptedClient(() => {
    mark('POST');
    return streamOf([chunk('Hi')]);
  });
  for await (const _ of (await instrumentBedrock(client).send(new InvokeAgentCommand(REQUEST))).completion)
    mark('render');
  expect(pathsOf(await tracing.exported())).toEqual(
    expect.arrayContaining(['invoke_agent SUPPORT001 > POST', 'render']),
  );
});

test('installing twice changes nothing, and other commands are left alone', async () => {
  const tracing = startTracing();
  const found = { statusCode: 200, headers: {}, body: Readable.from([Buffer.from('{"retrievalResults":[]}')]) };
  const responses = [streamOf(oneToolRun(ORDER)), found];
  const client = instrumentBedrock(instrumentBedrock(scriptedClient(() => responses.shift())));
  await drain((await client.send(new InvokeAgentCommand(REQUEST))).completion);
  await client.send(new RetrieveCommand({ knowledgeBaseId: 'DOCS', retrievalQuery: { text: 'a' } }));
  expect(tracing.ofType('agent.input')).toHaveLength(1);
  expect(promptTokens(tracing)).toEqual([100, 100]);
});

test('anything but a client is refused at setup', () => {
  expect(() => instrumentBedrock({})).toThrow('needs a BedrockRuntimeClient');
});

test('a stream that is left between two model calls gives a call without usage', async () => {
  const tracing = startTracing();
  for await (const { trace } of await open(oneToolRun(ORDER), { enableTrace: true })) {
    if (trace.trace.orchestrationTrace.observation) break;
  }
  expect([tracing.ofType('model.invoke').length, promptTokens(tracing)]).toEqual([2, [100]]);
});
