import { Client, InMemoryTransport } from '@modelcontextprotocol/client';
import { McpServer } from '@modelcontextprotocol/server';
import { expect, onTestFinished, test } from 'vitest';
import { startTracing } from '../../../support/tracing.js';
import { foreign } from '../libraries/helpers.js';

const tool = (name) => ({ 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': name });

async function connect() {
  const server = new McpServer({ name: 'orders', version: '1' }, { openTelemetry: true });
  server.registerTool('lookup', {}, () => ({ content: [{ type: 'text', text: 'late' }] }));
  const client = new Client({ name: 'desk', version: '1' }, { openTelemetry: true });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  onTestFinished(() => client.close());
  return client;
}

test("an MCP call is one tool.call, with the client's and the server's spans on one processor", async () => {
  const tracing = startTracing();
  const client = await connect();
  await Promise.all([1, 2].map(() => client.callTool({ name: 'lookup' })));
  await tracing.processor.flush();
  expect(tracing.originals().filter(({ name }) => name === 'tools/call lookup')).toHaveLength(4);
  expect(tracing.ofType('tool.call').map(({ payload }) => payload.tool.name)).toEqual(['lookup', 'lookup']);
});

test.each([
  ['a tool that calls itself', () => foreign(tool('a')), 2],
  ['another tool', () => foreign(tool('b'), undefined, { library: 'other' }), 2],
  ["another layer's span for the tool", () => foreign(tool('a'), undefined, { library: 'other' }), 1],
  ['two such spans', () => [1, 2].map(() => foreign(tool('a'), undefined, { library: 'other' })), 2],
])('inside a tool, %s', (_, work, calls) => {
  const tracing = startTracing();
  foreign(tool('a'), work);
  expect(tracing.ofType('tool.call')).toHaveLength(calls);
});
