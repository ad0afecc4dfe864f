// Usage: npm run build && node bench/cli/run.mjs [--spans 1000000] [--serve-spans 200000] [--content]
import { strictEqual } from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { JsonTraceSerializer, ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import { batches, CALLS_PER_RUN, SPANS_PER_RUN, writeInput } from './input.mjs';

const { values } = parseArgs({
  options: {
    spans: { type: 'string', default: '1000000' },
    'serve-spans': { type: 'string', default: '200000' },
    content: { type: 'boolean', default: false },
    bin: { type: 'string', default: fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url)) },
  },
});
const folder = mkdtempSync(join(tmpdir(), 'spanledger-bench-'));
const results = [];

function start(args, stdout = 'pipe') {
  const usage = new URL('usage.mjs', import.meta.url).href;
  const child = spawn(process.execPath, ['--import', usage, values.bin, ...args], {
    stdio: ['ignore', stdout, 'inherit', 'pipe'],
  });
  const used = Promise.all([text(child.stdio[3]), once(child, 'close')]).then(([json, [status]]) => {
    strictEqual(status, 0, `${args[0]} failed`);
    return JSON.parse(json);
  });
  return { child, used };
}

function note(command, spans, millis, { userCPUTime, systemCPUTime, maxRSS }) {
  const cpuSeconds = (userCPUTime + systemCPUTime) / 1e6;
  results.push({
    command,
    spans,
    'wall s': Number((millis / 1000).toFixed(1)),
    'CPU s': Number(cpuSeconds.toFixed(1)),
    'spans/CPU s': Math.round(spans / cpuSeconds),
    'peak MiB': Math.round(maxRSS / 1024),
  });
}

async function timeCommand(args, spans) {
  const began = performance.now();
  const { child, used } = start(args, args[0] === 'events' ? 'ignore' : 'pipe');
  const [output, usage] = await Promise.all([child.stdout && text(child.stdout), used]);
  note(args[0], spans, performance.now() - began, usage);
  return output;
}

function checkCalls(reportJson, spans) {
  strictEqual(JSON.parse(reportJson).totals[0].calls, (spans / SPANS_PER_RUN) * CALLS_PER_RUN);
}

async function timeServe(name, serializer, contentType, spans) {
  const bodies = [];
  for await (const batch of batches(spans, values.content)) bodies.push(serializer.serializeRequest(batch));
  const dataDir = join(folder, name);
  const { child, used } = start(['serve', '--port', '0', '--data-dir', dataDir]);
  try {
    const [url] = /http:\S+\/v1\/traces/.exec(await once(child.stdout, 'data'));
    const began = performance.now();
    const send = async () => {
      for (let body = bodies.pop(); body; body = bodies.pop()) {
        const response = await fetch(url, { method: 'POST', headers: { 'content-type': contentType }, body });
        strictEqual(response.status, 200, await response.text());
      }
    };
    await Promise.all([send(), send()]);
    const millis = performance.now() - began;
    child.kill('SIGTERM');
    note(`serve, ${name}`, spans, millis, await used);
  } finally {
    child.kill('SIGTERM');
  }
  checkCalls(await text(start(['report', dataDir, '--format', 'json']).child.stdout), spans);
}

try {
  const [spans, served] = [values.spans, values['serve-spans']].map(Number);
  if (spans > 0) {
    const input = join(folder, 'traces.jsonl');
    await writeInput(input, JsonTraceSerializer, spans, values.content);
    console.log(`Input: ${Math.round(statSync(input).size / 2 ** 20)} MiB`);
    checkCalls(await timeCommand(['report', input, '--by', 'org,agent,model,day', '--format', 'json'], spans), spans);
    await timeCommand(['events', input], spans);
    await timeCommand(['verify', input], spans);
  }
  if (served > 0) {
    await timeServe('protobuf', ProtobufTraceSerializer, 'application/x-protobuf', served);
    await timeServe('JSON', JsonTraceSerializer, 'application/json', served);
  }
  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, load ${loadavg()[0].toFixed(1)}`);
  console.table(results);
} finally {
  rmSync(folder, { recursive: true });
}
