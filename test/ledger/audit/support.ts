import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';
import { readSigner } from '../../../src/ledger/audit/seals/key-file.js';
import { cliJson, tempFolder } from '../../cli/helpers.js';
import { serveEmpty } from '../../server/support.js';

const DAY_MILLIS = 86_400_000;
export const dayAgo = (days) => new Date(Date.now() - days * DAY_MILLIS).toISOString().slice(0, 10);
const hex = (number, digits) => number.toString(16).padStart(digits, '0');

function anyValue(value) {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return typeof value === 'number' ? { doubleValue: value } : { stringValue: value };
}

let nextId = 1;

export function spanOf(attributes, { trace = nextId++, day = dayAgo(1), parent = undefined, name = 'span' } = {}) {
  const nanos = `${Date.parse(day) + nextId}000000`;
  return {
    traceId: hex(trace, 32),
    spanId: hex(nextId++, 16),
    parentSpanId: parent?.spanId,
    name,
    kind: 1,
    startTimeUnixNano: nanos,
    endTimeUnixNano: nanos,
    attributes: Object.entries(attributes).flatMap(([key, value]) =>
      value === undefined ? [] : { key, value: anyValue(value) },
    ),
  };
}

/** A run with two calls, each of 1,000 tokens in at $2 and 100 out at $10 a million, and the record of their numbers. */
export function runOf(org, { day = dayAgo(1), user = 'ann', model = 'gpt-4o' } = {}) {
  const trace = nextId++;
  const writer = { 'spanledger.org_id': org, 'spanledger.call.writer': `w${trace}` };
  const shared = {
    'spanledger.org_id': org,
    'gen_ai.agent.name': 'Planner',
    'spanledger.label.user': `${user}-id`,
    'user.id': `${user}-id`,
  };
  const run = spanOf(
    {
      ...shared,
      'spanledger.kind': 'run',
      'spanledger.run_status': 'succeeded',
      'spanledger.event_types': ['agent.input', 'agent.output'],
      'spanledger.input': JSON.stringify(`question of ${user} at ${org}`),
    },
    { trace, day },
  );
  const calls = [1, 2].map((number) =>
    spanOf(
      {
        ...shared,
        ...writer,
        'spanledger.kind': 'model',
        'spanledger.event_types': ['model.invoke', 'cost.record'],
        'spanledger.call.number': number,
        'gen_ai.request.model': model,
        'gen_ai.usage.input_tokens': 1000,
        'gen_ai.usage.output_tokens': 100,
        'gen_ai.output.messages': JSON.stringify([
          { role: 'assistant', parts: [{ type: 'text', content: `answer for ${user} at ${org}` }] },
        ]),
        'spanledger.cost_usd': 0.003,
        'spanledger.cost_basis': 'custom',
        'spanledger.price_rates': '[{"input":2,"output":10}]',
      },
      { trace, day, parent: run },
    ),
  );
  const range = { 'spanledger.kind': 'call_range', 'spanledger.call.first': 1, 'spanledger.call.last': 2 };
  return [...calls, run, spanOf({ ...writer, ...range, 'spanledger.event_types': [] }, { day })];
}

/** Another library's agent and call. Only the agent names the tenant and the user. */
export function rawRunOf(org, user = 'ann') {
  const trace = nextId++;
  const agent = spanOf(
    { 'gen_ai.operation.name': 'invoke_agent', 'spanledger.org_id': org, 'user.id': `${user}-id` },
    { trace },
  );
  const call = {
    'openinference.span.kind': 'LLM',
    'llm.model_name': 'gpt-4o',
    'llm.provider': 'openai',
    'llm.token_count.prompt': 1000,
    'llm.token_count.completion': 100,
    'input.value': `question of ${user} at ${org}`,
  };
  const query = { 'db.statement': `question of ${user} at ${org}` };
  return [spanOf(call, { trace, parent: agent }), spanOf(query, { trace, parent: agent }), agent];
}

export const attribute = (span, key) => span.attributes.find((each) => each.key === key);
export const orgOf = (span) => attribute(span, 'spanledger.org_id')?.value.stringValue;
export function set(span, key, value) {
  attribute(span, key).value = anyValue(value);
}

export const linesOf = (spans) =>
  spans.map((span) => `${JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] })}\n`).join('');
export const recordFiles = (folder) =>
  readdirSync(folder)
    .filter((name) => name.startsWith('traces'))
    .map((name) => join(folder, name));
const unpacked = (path) => (path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path));

export function spansIn(folder) {
  const lines = recordFiles(folder).flatMap((path) => String(unpacked(path)).trim().split('\n'));
  return lines.flatMap((line) => JSON.parse(line).resourceSpans[0].scopeSpans[0].spans);
}

export function copyOf(folder) {
  const copy = tempFolder();
  cpSync(folder, copy, { recursive: true, filter: (path) => !path.endsWith('.index') });
  return copy;
}

/** A copy of a store whose record is these spans, in plain text. */
export function copyWith(folder, spans) {
  const copy = copyOf(folder);
  for (const path of recordFiles(copy)) rmSync(path);
  writeFileSync(join(copy, 'traces.jsonl'), linesOf(spans));
  return copy;
}

export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile())
    .sort();

/** Every byte of a folder, with the record unpacked. */
export const bytesIn = (folder) =>
  filesIn(folder)
    .map((path) => unpacked(path).toString('latin1'))
    .join('');

export const publicKey = () => readSigner({}).verifier.text;
export const verify = (folder, ...more) => cliJson(['verify', folder, '--key', publicKey(), ...more]);

/** A running server that has been sent these requests. */
export async function serving(requests, options = {}) {
  const served = await serveEmpty(options);
  onTestFinished(served.stop);
  for (const spans of requests) await served.post(...spans);
  return served;
}

/** A copy of the server's folder as it is after a clean stop. */
export async function stopped(served) {
  let copy = '';
  await served.restart(async () => {
    copy = copyOf(served.dataDir);
  });
  return copy;
}

export const sealedStore = async (...requests) => stopped(await serving(requests));
