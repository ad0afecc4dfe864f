import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { appEnvironment } from '../support/app-environment.js';
import { installConsumer, run } from './consumer.js';

const root = mkdtempSync(join(tmpdir(), 'spanledger-next-'));
const folder = join(root, 'app');
const NEXT = 'node_modules/next/dist/bin/next';
const OFFLINE = {
  NEXT_TELEMETRY_DISABLED: '1',
  NEXT_IGNORE_INCORRECT_LOCKFILE: '1',
  NODE_OPTIONS: `--require ${join(folder, 'loopback-only.cjs')}`,
};
const PACKAGES = [
  ...['next@16', 'react@19', 'react-dom@19', 'typescript@5', '@types/node@20', '@types/react@19'],
  ...['@opentelemetry/api@1.9', '@opentelemetry/sdk-node@0.223', '@openai/agents@0.20', 'openai', 'zod'],
];
let PATH = '';

beforeAll(async () => {
  await run('npm', ['pack', '--pack-destination', root]);
  const consumer = await installConsumer(folder, 24, [join(root, readdirSync(root)[0]), ...PACKAGES]);
  PATH = consumer.PATH;
  cpSync('test/install/next-app', folder, { recursive: true });
  await consumer.inside('node', [NEXT, 'build'], { HOME: root, ...OFFLINE });
});
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** An agent with a tool calls it once. */
const script = ({ tools, input }) =>
  tools?.length > 0 && !JSON.stringify(input).includes('function_call_output')
    ? { calls: [{ name: tools[0].name }] }
    : { text: 'Hello' };

async function startServer(settings) {
  const { env, receiver, events } = await appEnvironment(script);
  const server = spawn('node', [NEXT, 'start', '--hostname', '127.0.0.1', '--port', '0'], {
    cwd: folder,
    env: { ...env, ...OFFLINE, ...settings, PATH },
  });
  const exited = once(server, 'exit');
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await exited;
  });
  let printed = '';
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (printed += text));
  await vi.waitFor(() => expect(printed).toContain('Ready'), 60_000);
  const [url] = printed.match(/http:\/\/127\.0\.0\.1:\d+/);
  const ask = async (path, headers = {}) =>
    (await fetch(url + path, { method: 'POST', body: 'zq-private', headers })).text();
  return { ask, receiver, events, printed: () => printed };
}

test('a minified Next.js application bills every call, under a sampler too, and sends nothing to OpenAI', async () => {
  const app = await startServer({ OTEL_TRACES_SAMPLER: 'parentbased_traceidratio', OTEL_TRACES_SAMPLER_ARG: '0.1' });
  const unsampled = { traceparent: `00-${'a'.repeat(32)}-${'b'.repeat(16)}-00` };
  // Each route loads its own copy of the Agents SDK on its first request, while the others are at work.
  const replies = await Promise.all(
    ['/agent', '/tool', '/direct'].flatMap((path) => [
      app.ask(`${path}?org=acme`),
      app.ask(`${path}?org=globex`, unsampled),
    ]),
  );
  expect(replies, app.printed()).toEqual(Array(6).fill('Hello'));

  const bill = () =>
    app
      .events()
      .filter((event) => event.event_type === 'cost.record')
      .map((event) => [event.org_id, event.labels?.user, event.agent_name ?? 'none', event.payload.cost.api_cost_usd])
      .sort();
  // 100 tokens in and 10 out, at $2.50 and $10 a million.
  const expected = ['acme', 'globex'].flatMap((orgId) =>
    ['Researcher', 'Researcher', 'Researcher', 'Support', 'none'].map((by) => [orgId, `user-of-${orgId}`, by, 0.00035]),
  );
  await vi.waitFor(() => expect(bill(), app.printed()).toEqual(expected), 30_000);
  expect(app.printed()).not.toMatch(/Held back|Spanledger/);
  expect(JSON.stringify(app.receiver.requests)).not.toContain('zq-private');
});

test('without spanledger, the same application does try to upload its traces', async () => {
  const app = await startServer({ UNTRACED: '1' });
  await app.ask('/agent?org=acme');
  await vi.waitFor(() => expect(app.printed()).toContain('Held back: https://api.openai.com/v1/traces/ingest'), 30_000);
});
