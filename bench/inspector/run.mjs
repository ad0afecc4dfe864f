// Usage: npm run build && node bench/inspector/run.mjs [--runs 100000] [--run-spans 2000]
import { strictEqual } from 'node:assert';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { AgentEventProcessor, createRecorder, OtlpExporter } from '../../dist/esm/index.js';
import { launchChromium } from '../../test/ui/chromium.mjs';
import { batches, SPANS_PER_RUN } from '../cli/input.mjs';

const SAMPLES = 7;
const { values } = parseArgs({
  options: { runs: { type: 'string', default: '100000' }, 'run-spans': { type: 'string', default: '2000' } },
});
const [runs, runSpans] = [values.runs, values['run-spans']].map(Number);

async function storeRuns(url) {
  const headers = { 'content-type': 'application/x-protobuf' };
  for await (const batch of batches(runs * SPANS_PER_RUN, true)) {
    const body = ProtobufTraceSerializer.serializeRequest(batch);
    const response = await fetch(`${url}/v1/traces`, { method: 'POST', headers, body });
    strictEqual(response.status, 200, await response.text());
  }
}

/** One run for each sample, so that none is opened from the server's cache. Returns their trace ids. */
async function storeLongRuns(url) {
  const exporter = new OtlpExporter({ url: `${url}/v1/traces`, spoolDir: false });
  const processor = new AgentEventProcessor({ orgId: 'acme', exporter, captureContent: true });
  const recorder = createRecorder({
    framework: 'bench',
    tracerProvider: new NodeTracerProvider({ spanProcessors: [processor] }),
  });
  const traceIds = [];
  processor.on('agent.output', (event) => traceIds.push(event.trace_id));
  const text = 'Read the next file and say what it does. '.repeat(12);
  for (let sample = 0; sample < SAMPLES; sample++) {
    const agent = recorder.startAgent({ name: 'reader', input: text });
    for (let step = 1; step < runSpans; step++) {
      if (step % 2)
        agent.modelCall({ model: 'gpt-4o', usage: { inputTokens: 900, outputTokens: 80 }, input: text, output: text });
      else agent.toolCall({ name: 'read_file', input: { step }, output: text });
    }
    agent.end({ output: text });
    await processor.flush();
  }
  await processor.shutdown();
  return traceIds;
}

/** Milliseconds from the start of a full page load to the frame after `selector` appears. */
async function timeOpening(page, url, selector) {
  await page.goto('about:blank');
  await page.goto(`${url}#${encodeURIComponent(selector)}`, { waitUntil: 'commit' });
  return (await page.waitForFunction(() => window.drawnAt, undefined, { polling: 250 })).jsonValue();
}

function noteWhenDrawn() {
  const selector = decodeURIComponent(location.hash.slice(1));
  const look = () => {
    if (!document.querySelector(selector)) requestAnimationFrame(look);
    else setTimeout(() => Object.assign(window, { drawnAt: performance.now() }));
  };
  if (selector) look();
}

const dataDir = mkdtempSync(join(tmpdir(), 'spanledger-bench-'));
const cli = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const server = spawn(process.execPath, [cli, 'serve', '--port', '0', '--data-dir', dataDir], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
const browser = await launchChromium();
try {
  const [url] = /http:\/\/[\d.:]+/.exec(await once(server.stdout, 'data'));
  await storeRuns(url);
  const traceIds = await storeLongRuns(url);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(noteWhenDrawn);
  const views = [
    ['list', () => '/runs', '.runs tbody tr'],
    ['list, searched and by cost', () => '/runs?q=find_order&sort=cost', '.runs tbody tr'],
    [`run of ${runSpans} spans`, (sample) => `/runs/${traceIds[sample]}`, '[role=treeitem]'],
    ['cost and quality', () => '/costs', 'canvas'],
  ];
  const results = [];
  for (const [view, pathOf, selector] of views) {
    const millis = [];
    for (let sample = 0; sample < SAMPLES; sample++)
      millis.push(Math.round(await timeOpening(page, url + pathOf(sample), selector)));
    millis.sort((a, b) => a - b);
    results.push({ view, 'fastest ms': millis[0], 'median ms': millis[SAMPLES >> 1], 'slowest ms': millis.at(-1) });
  }
  const get = async (path) => (await fetch(`${url}/api/${path}`)).json();
  strictEqual((await get('runs')).total, runs + SAMPLES);
  strictEqual((await get(`run?traceId=${traceIds[0]}`)).spans.length, runSpans);
  const kibibytes = execFileSync('ps', ['-o', 'rss=', '-p', String(server.pid)], { encoding: 'utf8' });
  console.log(
    `${cpus().length} × ${cpus()[0].model}, Node ${process.version}, Chromium ${browser.version()}, load ${loadavg()[0].toFixed(1)}`,
  );
  console.log(`${runs} runs of ${SPANS_PER_RUN} spans stored; the server holds ${Math.round(kibibytes / 1024)} MiB`);
  console.table(results);
} finally {
  await browser.close();
  server.kill();
  rmSync(dataDir, { recursive: true });
}
