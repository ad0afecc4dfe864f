import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { binary } from './binaries.mjs';
import { freePorts, Server } from './servers.mjs';

/** A Prometheus that scrapes the stack's collector every second. */
export async function createPrometheus({ dir, metricsUrl }) {
  const [port] = await freePorts(1);
  const config = join(dir, 'prometheus.json');
  const job = {
    job_name: 'collector',
    scrape_interval: '1s',
    static_configs: [{ targets: [new URL(metricsUrl).host] }],
  };
  writeFileSync(config, JSON.stringify({ scrape_configs: [job] }));
  const server = new Server({
    command: join(binary('prometheus'), 'bin/prometheus'),
    args: [
      `--config.file=${config}`,
      `--storage.tsdb.path=${join(dir, 'tsdb')}`,
      `--web.listen-address=127.0.0.1:${port}`,
    ],
    env: {},
    ready: 'Server is ready',
  });

  /** Resolves to each tenant's value at that time. */
  async function byTenant(query, millis) {
    const response = await fetch(
      `http://127.0.0.1:${port}/api/v1/query?${new URLSearchParams({ query, time: millis / 1000 })}`,
    );
    const { data } = await response.json();
    return Object.fromEntries(data.result.map(({ metric, value }) => [metric.spanledger_org_id, Number(value[1])]));
  }
  return { server, byTenant };
}
