// Runs the committed configs on loopback. Only ports and folders come from the environment.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { binary } from './binaries.mjs';

async function freePorts(count) {
  const listeners = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(listeners.map((listener) => once(listener, 'listening')));
  const ports = listeners.map((listener) => listener.address().port);
  await Promise.all(listeners.map((listener) => once(listener.close(), 'close')));
  return ports;
}

class Server {
  log = '';
  #child;

  constructor(name, env) {
    this.name = name;
    this.env = env;
  }

  get pid() {
    return this.#child.pid;
  }

  start() {
    const config = fileURLToPath(new URL(`../../${this.name}-config.yaml`, import.meta.url));
    this.#child = spawn(binary(this.name), ['--config', config], {
      env: this.env,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.log = '';
    return new Promise((resolve, reject) => {
      this.#child.stderr.on('data', (chunk) => {
        this.log += chunk;
        if (this.log.includes('Everything is ready')) resolve();
      });
      this.#child.on('error', reject);
      this.#child.on('close', () => reject(new Error(`${this.name} did not start:\n${this.log}`)));
    });
  }

  async kill() {
    if (this.#child?.kill('SIGKILL')) await once(this.#child, 'close');
  }
}

export async function startStack() {
  const dir = mkdtempSync(join(tmpdir(), 'spanledger-stack-'));
  const [http, grpc, metrics, telemetry, jaegerOtlp, jaegerUi, jaegerGrpc] = await freePorts(7);
  const jaegerOtlpUrl = `http://127.0.0.1:${jaegerOtlp}`;
  const collector = new Server('collector', {
    COLLECTOR_DATA_DIR: join(dir, 'collector'),
    COLLECTOR_HTTP_PORT: http,
    COLLECTOR_GRPC_PORT: grpc,
    COLLECTOR_METRICS_PORT: metrics,
    COLLECTOR_TELEMETRY_PORT: telemetry,
    JAEGER_OTLP_URL: jaegerOtlpUrl,
  });
  const jaeger = new Server('jaeger', {
    JAEGER_DATA_DIR: join(dir, 'jaeger'),
    JAEGER_OTLP_PORT: jaegerOtlp,
    JAEGER_UI_PORT: jaegerUi,
    JAEGER_QUERY_GRPC_PORT: jaegerGrpc,
    // Jaeger would otherwise trace its own queries, to the default OTLP port.
    OTEL_TRACES_SAMPLER: 'always_off',
    OTEL_EXPORTER_OTLP_ENDPOINT: jaegerOtlpUrl,
  });
  const stop = async () => {
    await Promise.all([collector.kill(), jaeger.kill()]);
    rmSync(dir, { recursive: true });
  };
  try {
    await Promise.all([collector.start(), jaeger.start()]);
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    dir,
    collector,
    jaeger,
    stop,
    tenantsDir: join(dir, 'collector', 'tenants'),
    violationsFile: join(dir, 'collector', 'violations', 'violations.jsonl'),
    otlpUrl: `http://127.0.0.1:${http}/v1/traces`,
    metricsUrl: `http://127.0.0.1:${metrics}/metrics`,
    telemetryUrl: `http://127.0.0.1:${telemetry}/metrics`,
    jaegerUrl: `http://127.0.0.1:${jaegerUi}`,
  };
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
