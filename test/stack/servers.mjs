// Runs the committed configs on loopback. Only ports and folders come from the environment.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { binary } from './binaries.mjs';

export const projectFile = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export async function freePorts(count) {
  const listeners = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(listeners.map((listener) => once(listener, 'listening')));
  const ports = listeners.map((listener) => listener.address().port);
  await Promise.all(listeners.map((listener) => once(listener.close(), 'close')));
  return ports;
}

/** A process that has started once it has written `ready` to its standard error. */
export class Server {
  log = '';
  #launch;
  #child;

  constructor(launch) {
    this.#launch = launch;
  }

  start() {
    const { command, args, env, ready = 'Everything is ready' } = this.#launch;
    this.#child = spawn(command, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
    this.log = '';
    return new Promise((resolve, reject) => {
      this.#child.stderr.on('data', (chunk) => {
        this.log += chunk;
        if (this.log.includes(ready)) resolve();
      });
      this.#child.on('error', reject);
      this.#child.on('close', () => reject(new Error(`${command} did not start:\n${this.log}`)));
    });
  }

  async kill() {
    if (this.#child?.kill('SIGKILL')) await once(this.#child, 'close');
  }
}

const configArgs = (configs) => configs.flatMap((config) => ['--config', projectFile(config)]);

/** Each of `configs` is laid over those before it. */
export async function createCollector(dataDir, configs, settings) {
  const [http, grpc, metrics, telemetry] = await freePorts(4);
  const env = {
    COLLECTOR_DATA_DIR: dataDir,
    COLLECTOR_HTTP_PORT: http,
    COLLECTOR_GRPC_PORT: grpc,
    COLLECTOR_METRICS_PORT: metrics,
    COLLECTOR_TELEMETRY_PORT: telemetry,
    ...settings,
  };
  return {
    collector: new Server({ command: binary('collector'), args: configArgs(configs), env }),
    tenantsDir: join(dataDir, 'tenants'),
    violationsFile: join(dataDir, 'violations', 'violations.jsonl'),
    otlpUrl: `http://127.0.0.1:${http}/v1/traces`,
    metricsUrl: `http://127.0.0.1:${metrics}/metrics`,
    telemetryUrl: `http://127.0.0.1:${telemetry}/metrics`,
  };
}

export async function createJaeger(dataDir) {
  const [otlp, ui, grpc] = await freePorts(3);
  const jaegerOtlpUrl = `http://127.0.0.1:${otlp}`;
  const env = {
    JAEGER_DATA_DIR: dataDir,
    JAEGER_OTLP_PORT: otlp,
    JAEGER_UI_PORT: ui,
    JAEGER_QUERY_GRPC_PORT: grpc,
    // Jaeger would otherwise trace its own queries, to the default OTLP port.
    OTEL_TRACES_SAMPLER: 'always_off',
    OTEL_EXPORTER_OTLP_ENDPOINT: jaegerOtlpUrl,
  };
  const jaeger = new Server({ command: binary('jaeger'), args: configArgs(['jaeger-config.yaml']), env });
  return { jaeger, jaegerOtlpUrl, jaegerUrl: `http://127.0.0.1:${ui}` };
}

export const createStackDir = () => mkdtempSync(join(tmpdir(), 'spanledger-stack-'));

/** Returns what kills the servers and removes their folder. */
export async function startAll(dir, servers) {
  const stop = async () => {
    await Promise.all(servers.map((server) => server.kill()));
    rmSync(dir, { recursive: true });
  };
  try {
    await Promise.all(servers.map((server) => server.start()));
  } catch (error) {
    await stop();
    throw error;
  }
  return stop;
}

/** One collector, and Jaeger behind it. */
export async function startStack(overlays = [], settings = {}) {
  const dir = createStackDir();
  const { jaeger, jaegerOtlpUrl, jaegerUrl } = await createJaeger(join(dir, 'jaeger'));
  const configs = ['collector-config.yaml', ...overlays];
  const routes = await createCollector(join(dir, 'collector'), configs, {
    JAEGER_OTLP_URL: jaegerOtlpUrl,
    ...settings,
  });
  return { dir, jaeger, jaegerUrl, ...routes, stop: await startAll(dir, [routes.collector, jaeger]) };
}

/** Adds up the series of a Prometheus metric that have the given labels. */
export async function metricTotal(url, name, labels = {}) {
  const page = await (await fetch(url)).text();
  const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
  return page
    .split('\n')
    .filter((line) => line.split(/[{ ]/, 1)[0] === name && wanted.every((pair) => line.includes(pair)))
    .reduce((total, line) => total + Number(line.slice(line.lastIndexOf(' '))), 0);
}
