// Usage: npm run build && node bench/store/run.mjs [--spans 300000] [--encoding protobuf] [--data-dir FOLDER]
// A folder that is given is kept. With --spans 0, one that was filled before is only queried.
import { deepStrictEqual, strictEqual } from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { ENCODINGS } from './encodings.mjs';
import { requests } from './traffic.mjs';

const { values } = parseArgs({
  options: {
    spans: { type: 'string', default: '300000' },
    encoding: { type: 'string', default: 'protobuf' },
    'data-dir': { type: 'string' },
    bin: { type: 'string', default: fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url)) },
  },
});
const dataDir = values['data-dir'] ?? mkdtempSync(join(tmpdir(), 'spanledger-bench-'));
const children = [];
const cpuOf = ({ userCPUTime, systemCPUTime }) => (userCPUTime + systemCPUTime) / 1e6;

function start(...args) {
  const preload = new URL('usage.mjs', import.meta.url).href;
  const stdio = ['ignore', 'pipe', 'inherit', 'pipe'];
  const child = spawn(process.execPath, ['--import', preload, values.bin, ...args], { stdio });
  children.push(child);
  const lines = createInterface({ input: child.stdio[3] })[Symbol.asyncIterator]();
  /** What it has used when it has answered this signal, or has ended. */
  async function usage(signal) {
    if (signal) child.kill(signal);
    return JSON.parse((await lines.next()).value);
  }
  return { child, usage, closed: once(child, 'close') };
}

async function startServer() {
  const server = start('serve', '--port', '0', '--data-dir', dataDir);
  const [url] = /http:\S+/.exec(await once(server.child.stdout, 'data'));
  async function get(path) {
    const response = await fetch(`${url}/api/${path}`);
    const answer = await response.json();
    strictEqual(response.status, 200, answer.message);
    return answer;
  }
  return { ...server, url, get };
}

/** Prints one line. `work` resolves to the usage of the process that did it. */
async function measure(what, work, cpuBefore = 0) {
  const began = performance.now();
  const usage = await work();
  const [wall, cpu] = [(performance.now() - began) / 1000, cpuOf(usage) - cpuBefore];
  const peak = Math.round(usage.maxRSS / 1024);
  console.log(`${what.padEnd(44)} ${wall.toFixed(2)} s, ${cpu.toFixed(2)} s CPU, peak ${peak} MiB`);
  return cpu;
}

async function fill(expected) {
  const { contentType, encode } = ENCODINGS[values.encoding];
  const server = await startServer();
  const traffic = requests(Number(values.spans), expected);
  async function send() {
    for await (const spans of traffic) {
      const request = { method: 'POST', headers: { 'content-type': contentType }, body: encode(spans) };
      const response = await fetch(`${server.url}/v1/traces`, request);
      strictEqual(response.status, 200, await response.text());
    }
  }
  const cpu = await measure(`Receiving ${values.encoding}`, () =>
    Promise.all([send(), send()]).then(() => server.usage('SIGTERM')),
  );
  await server.closed;
  const sizes = { record: 0, index: 0, seals: 0 };
  for (const name of readdirSync(dataDir, { recursive: true })) {
    sizes[/^\.(index|seals)/.exec(name)?.[1] ?? 'record'] += statSync(join(dataDir, name)).size;
  }
  const parts = Object.entries(sizes).map(([part, bytes]) => `${part} ${Math.round(bytes / expected.spans)}`);
  console.log(`${expected.spans} spans, ${Math.round(expected.spans / cpu)} a CPU second`);
  console.log(`Bytes a span: ${parts.join(', ')}`);
}

async function report(...args) {
  let output;
  await measure(`report ${args.join(' ')}`, async () => {
    const { child, usage, closed } = start('report', dataDir, ...args);
    output = await text(child.stdout);
    strictEqual((await closed)[0], 0);
    return usage();
  });
  return output;
}

async function browse() {
  let server;
  await measure('Restart until a complete answer', async () => {
    server = await startServer();
    while ((await server.get('threads')).catchingUp) await setTimeout(100);
    return server.usage('SIGUSR2');
  });
  const { traceId } = (await server.get('runs?org=tenant-7&page=2')).items[0];
  const lists = ['', '?has=calls&sort=cost', '?q=tool_7', '?org=tenant-7&model=gpt-4o'].map((query) => `runs${query}`);
  const views = [
    ...lists,
    `run?traceId=${traceId}`,
    `run/events?traceId=${traceId}`,
    'costs',
    'costs?org=tenant-7',
    'costs/latency',
    'costs/label?key=user',
  ];
  for (const view of views) {
    const before = cpuOf(await server.usage('SIGUSR2'));
    await measure(view.replace(traceId, '…'), () => server.get(view).then(() => server.usage('SIGUSR2')), before);
  }
}

try {
  const expected = { spans: 0, calls: 0, picodollars: 0n };
  if (Number(values.spans) > 0) await fill(expected);
  const [total] = JSON.parse(await report('--format', 'json')).totals;
  if (expected.spans)
    deepStrictEqual([total.calls, total.cost_picodollars], [expected.calls, `${expected.picodollars}`]);
  await report('--by', 'org,model,day');
  await report('--by', 'model,day', '--org', 'tenant-7');
  await browse();
  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, load ${loadavg()[0].toFixed(1)}`);
} finally {
  const running = children.filter((child) => child.kill('SIGTERM'));
  await Promise.all(running.map((child) => once(child, 'close')));
  if (!values['data-dir']) rmSync(dataDir, { recursive: true });
}
