// Usage: npm run demo [-- --base-url URL --model NAME]   (the endpoint's key comes from OPENAI_API_KEY)
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { NodeSDK } from '@opentelemetry/sdk-node';
import { AgentEventProcessor, eventsFromOtlp, OtlpExporter } from 'spanledger';
import { runEverything } from './runs.mjs';
import { timeline } from './timeline.mjs';

const { values } = parseArgs({ options: { 'base-url': { type: 'string' }, model: { type: 'string' } } });
const endpoint = values['base-url']
  ? { baseURL: values['base-url'], model: values.model, apiKey: process.env.OPENAI_API_KEY }
  : {};
// The demo sends nothing but its traces, and those only to its own receiver.
Object.assign(process.env, {
  OTEL_METRICS_EXPORTER: 'none',
  OTEL_LOGS_EXPORTER: 'none',
  LANGSMITH_TRACING: 'false',
  LANGCHAIN_TRACING_V2: 'false',
});

const cli = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const dataDir = mkdtempSync(join(tmpdir(), 'spanledger-demo-'));
const server = spawn(process.execPath, [cli, 'serve', '--port', '0', '--data-dir', dataDir], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
process.on('exit', () => {
  server.kill();
  rmSync(dataDir, { recursive: true, force: true });
});
const [url] = String(await once(server.stdout, 'data')).match(/http:\S+/);

const exporter = new OtlpExporter({ url: `${url}/v1/traces`, spoolDir: false });
const sdk = new NodeSDK({
  serviceName: 'spanledger-demo',
  spanProcessors: [new AgentEventProcessor({ multiTenant: true, captureContent: true, exporter })],
});
sdk.start();
await runEverything(endpoint);
await sdk.shutdown();

// All that follows is decoded from what the receiver got.
const requests = readdirSync(dataDir).flatMap((file) => readFileSync(join(dataDir, file), 'utf8').trim().split('\n'));
console.log(timeline(requests.flatMap((line) => eventsFromOtlp(JSON.parse(line)))));
for (const command of [['report', '--by', 'org'], ['verify']]) {
  console.log(`\n$ spanledger ${command.join(' ')}\n${execFileSync(process.execPath, [cli, ...command, dataDir])}`);
}

if (process.stdout.isTTY) {
  console.log(`Their data is in ${dataDir} until the demo ends`);
  console.log(`See these runs at ${url} (Ctrl+C stops it)`);
  process.on('SIGINT', () => process.exit());
} else {
  server.kill();
}
