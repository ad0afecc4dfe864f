import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { eventsFromOtlp } from '../../src/index.js';
import { scriptedFetch } from './openai.js';
import { startReceiver } from './receiver.js';

/** The environment for a program that keeps its defaults: OpenAI and the collector are on loopback, and the spool is its own. */
export async function appEnvironment(script) {
  const fetch = scriptedFetch(script);
  const model = createServer(async (request, response) => {
    // As OpenAI does, it answers an alias with its snapshot. A local server that does not has no list price.
    const body = String(await buffer(request)).replace('"model":"gpt-4o"', '"model":"gpt-4o-2024-08-06"');
    const reply = await fetch(request.url, { body });
    response.writeHead(reply.status, { 'content-type': 'application/json' }).end(await reply.text());
  });
  await once(model.listen(0, '127.0.0.1'), 'listening');
  const receiver = await startReceiver();
  const home = mkdtempSync(join(tmpdir(), 'spanledger-app-'));
  onTestFinished(async () => {
    model.close().closeAllConnections();
    await receiver.close();
    rmSync(home, { recursive: true, force: true });
  });
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: home,
    OPENAI_API_KEY: 'dummy',
    OPENAI_BASE_URL: `http://127.0.0.1:${model.address().port}/v1`,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: receiver.url,
    OTEL_METRICS_EXPORTER: 'none',
    OTEL_LOGS_EXPORTER: 'none',
  };
  return { env, receiver, events: () => eventsOf(receiver) };
}

export function eventsOf(receiver) {
  return eventsFromOtlp({ resourceSpans: receiver.requests.flatMap((request) => request.resourceSpans) });
}
