// Usage: npm run demo [-- --base-url URL --model NAME]   (the endpoint's key comes from OPENAI_API_KEY)
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { NodeSDK } from '@opentelemetry/sdk-node';
import { AgentEventProcessor, eventsFromOtlp, OtlpExporter } from 'spanledger';
import { runEverything } from './runs.mjs';
import { showStatement } from './statement.mjs';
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
const folder = mkdtempSync(join(tmpdir(), 'spanledger-demo-'));
const dataDir = join(folder, 'data');
process.env.SPANLEDGER_SIGNING_KEY = join(folder, 'signing-key');
let server;
process.on('exit', () => {
  server.kill();
  process.chdir(tmpdir());
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
});

async function serve() {
  server = spawn(process.execPath, [cli, 'serve', '--port', '0', '--data-dir', dataDir], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [, url, key] = /(http:\S+).*Public key: (\S+)/s.exec(await once(server.stdout, 'data'));
  return { url, key };
}

function spanledger(args, expectedStatus = 0) {
  const { status, stdout } = spawnSync(process.execPath, [cli, ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
  console.log(`$ spanledger ${args.join(' ')}\n${stdout}`);
  if (status !== expectedStatus) throw new Error(`spanledger ${args[0]} ended with status ${status}`);
}

const { url, key } = await serve();
const exporter = new OtlpExporter({ url: `${url}/v1/traces`, spoolDir: false });
const sdk = new NodeSDK({
  serviceName: 'spanledger-demo',
  spanProcessors: [new AgentEventProcessor({ multiTenant: true, captureContent: true, exporter })],
});
sdk.start();
await runEverything(endpoint);
await sdk.shutdown();

// A server seals twice a minute, and when it stops.
server.kill();
await once(server, 'exit');

// All that follows is decoded from what the receiver got.
process.chdir(folder);
const requests = readdirSync(dataDir)
  .filter((name) => name.endsWith('.jsonl.gz'))
  .flatMap((name) =>
    String(gunzipSync(readFileSync(join(dataDir, name))))
      .trim()
      .split('\n'),
  );
console.log(`${timeline(requests.flatMap((line) => eventsFromOtlp(JSON.parse(line))))}\n`);
spanledger(['report', 'data', '--by', 'org']);
spanledger(['verify', 'data', '--key', key]);
showStatement(spanledger, key);

if (process.stdout.isTTY) {
  console.log(`Their data is in ${dataDir} until the demo ends`);
  console.log(`See these runs at ${(await serve()).url} (Ctrl+C stops it)`);
  process.on('SIGINT', () => process.exit());
}
