// Usage: node --expose-gc bench/soak/run.mjs [runs]
// Mixed runs for 100 tenants go through a failing receiver; the report must equal the script exactly.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { AgentEventProcessor, OtlpExporter, withOrg } from 'spanledger';
import { startChild } from '../peers/child.mjs';
import { seeded } from './random.mjs';
import { MIX } from './runs.mjs';

const RUNS = Number(process.argv[2] ?? 200_000);
const AT_ONCE = 50;
const folder = mkdtempSync(join(tmpdir(), 'spanledger-soak-'));
const data = join(folder, 'data');
const server = spawn(process.execPath, ['dist/cli/main.js', 'serve', '--port', '0', '--data-dir', data], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
process.on('exit', () => {
  server.kill();
  rmSync(folder, { recursive: true, force: true });
});
const [url] = String(await once(server.stdout, 'data')).match(/http:\S+/);
const proxy = await startChild(new URL('flaky-proxy.mjs', import.meta.url), [`${url}/v1/traces`]);

const processor = new AgentEventProcessor({
  multiTenant: true,
  captureContent: (orgId) => orgId.endsWith('0'),
  prices: { 'gpt-4o-on-bedrock': 'gpt-4o' },
  // Low enough for the abandoned runs to reach it early, so that the heap can be seen to level off.
  maxOpenRuns: 1000,
  exporter: new OtlpExporter({ url: proxy.greeting, spoolDir: join(folder, 'spool') }),
  onError: () => {},
});
new NodeTracerProvider({ spanProcessors: [processor] }).register();

const random = seeded(2027);
const scripted = {};
function oneRun() {
  const org = `tenant-${random(100)}`;
  const script = {
    inputTokens: 1 + random(5000),
    outputTokens: 1 + random(500),
    ending: ['fail', 'abandon'][random(20)] ?? 'ok',
  };
  scripted[org] ??= { calls: 0, input: 0, output: 0 };
  scripted[org].calls++;
  scripted[org].input += script.inputTokens;
  scripted[org].output += script.outputTokens;
  return withOrg(org, () => MIX[random(MIX.length)](script)).catch((error) =>
    assert.match(error.message, /Scripted failure/),
  );
}

const heaps = [];
for (let done = AT_ONCE; done <= RUNS; done += AT_ONCE) {
  await Promise.all(Array.from({ length: AT_ONCE }, oneRun));
  await nextTurn();
  if (done % (RUNS / 10) !== 0) continue;
  await processor.flush({ timeoutMillis: 120_000 });
  gc();
  heaps.push(Math.round(process.memoryUsage().heapUsed / 2 ** 20));
}
await processor.shutdown({ timeoutMillis: 120_000 });
console.log('Heap after each tenth, in MiB:', heaps.join(' '));
console.log(`${await proxy.ask('failures')} requests failed.`, processor.stats());
proxy.stop();
server.kill();

const rows = JSON.parse(
  execFileSync(process.execPath, ['dist/cli/main.js', 'report', '--by', 'org', '--format', 'json', data]),
).rows;
// gpt-4o costs $2.50 and $10 for a million tokens in and out.
const expected = Object.entries(scripted).map(([org, { calls, input, output }]) => [
  org,
  calls,
  input,
  output,
  String(2_500_000 * input + 10_000_000 * output),
]);
assert.deepEqual(
  rows.map((row) => [row.org, row.calls, row.input_tokens, row.output_tokens, row.cost_picodollars]).sort(),
  expected.sort(),
);
console.log(`The calls, tokens and dollars of all ${rows.length} tenants equal the script's.`);
