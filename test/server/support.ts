import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createRecorder, OtlpExporter } from '../../src/index.js';
import { startInspector } from '../../src/server/server.js';
import { startTracing } from '../support/tracing.js';

/** A real server on an empty folder. `stop` closes it and removes the folder. */
export async function serveEmpty(options = {}) {
  const dataDir = mkdtempSync(join(tmpdir(), 'spanledger-inspector-'));
  let server = await startInspector({ ...options, port: 0, dataDir });
  const { url } = server;
  const request = (path, query = {}) => fetch(`${url}${path}?${new URLSearchParams(query)}`);
  return {
    url,
    dataDir,
    request,
    get: async (path, query) => (await request(`/api/${path}`, query)).json(),
    /** Posts spans made by `span` as one request. */
    async post(...spans) {
      const body = JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
      const headers = { 'content-type': 'application/json' };
      const response = await fetch(`${url}/v1/traces`, { method: 'POST', headers, body });
      if (!response.ok) throw new Error(await response.text());
    },
    store: () => server.store,
    async restart(meanwhile = async () => {}, changed = {}) {
      await server.close();
      await meanwhile();
      server = await startInspector({ ...options, ...changed, port: Number(new URL(url).port), dataDir });
    },
    async stop() {
      await server.close();
      rmSync(dataDir, { recursive: true });
    },
  };
}

/** A server for one test, and an application that exports to it. `options` go to the processor. */
export async function serve(options = {}) {
  const served = await serveEmpty();
  onTestFinished(served.stop);
  const exporter = new OtlpExporter({ url: `${served.url}/v1/traces`, spoolDir: false });
  const { processor, provider } = startTracing({ exporter, ...options });
  return {
    ...served,
    tracer: provider.getTracer('app'),
    recorder: createRecorder({ framework: 'manual' }),
    flush: () => processor.flush(),
  };
}

export const idsOf = ({ traceId, spanId }) => ({ traceId, spanId });
export const hex = (number, digits = 16) => number.toString(16).padStart(digits, '0');
export const NOON = Date.parse('2026-03-01T12:00:00Z');

/** An OTLP/JSON span. Ids are small numbers, and times are milliseconds after NOON. */
export function span({ trace = 1, id, parent, kind, name = kind ?? 'plain', start = 0, end = start + 10, ...more }) {
  const attributes = kind ? { 'spanledger.kind': kind, 'spanledger.org_id': 'acme', ...more } : more;
  return {
    traceId: hex(trace, 32),
    spanId: hex(id),
    parentSpanId: parent && hex(parent),
    name,
    startTimeUnixNano: `${NOON + start}000000`,
    endTimeUnixNano: `${NOON + end}000000`,
    attributes: Object.entries(attributes)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => ({
        key,
        value: typeof value === 'number' ? { doubleValue: value } : { stringValue: value },
      })),
  };
}

const named = (agent) => ({ 'gen_ai.agent.name': agent });

export const agentSpan = ({ agent = 'Planner', status = 'succeeded', ...more }) =>
  span({ kind: 'agent', ...named(agent), 'spanledger.run_status': status, ...more });

export const runSpan = (fields) => agentSpan({ kind: 'run', ...fields });

/** A call of 100 tokens in and 10 out. */
export const modelSpan = ({ agent = 'Planner', model = 'gpt-4o', usd, ...more }) =>
  span({
    kind: 'model',
    name: `chat ${model}`,
    ...named(agent),
    'gen_ai.request.model': model,
    'gen_ai.usage.input_tokens': 100,
    'gen_ai.usage.output_tokens': 10,
    'spanledger.cost_usd': usd,
    ...more,
  });

/** Without a score, the judge failed. */
export const scoreSpan = ({ judge = 'tone', node = 'Planner', score, ...more }) => ({
  ...span({
    kind: 'evaluation',
    'gen_ai.evaluation.name': judge,
    'spanledger.evaluation.node_key': node,
    'gen_ai.evaluation.score.value': score,
    ...more,
  }),
  status: { code: score === undefined ? 2 : 0 },
});
