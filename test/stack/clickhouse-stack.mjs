// A collector with the ClickHouse exporter, and chDB behind it with the committed tables and views.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { binary } from './binaries.mjs';
import { createCollector, createJaeger, createStackDir, freePorts, projectFile, Server, startAll } from './servers.mjs';

export async function startClickHouseStack() {
  const dir = createStackDir();
  const [port] = await freePorts(1);
  const url = `http://127.0.0.1:${port}`;
  const args = [projectFile('test/stack/chdb-server.py'), dir, port];
  // A zone far from UTC shows any day that is not UTC's.
  const chdb = new Server({ command: join(binary('chdb'), 'bin/python'), args, env: { TZ: 'Pacific/Auckland' } });
  const { jaeger, jaegerOtlpUrl } = await createJaeger(join(dir, 'jaeger'));
  const routes = await createCollector(
    join(dir, 'collector'),
    ['collector-config.yaml', 'deploy/clickhouse/exporter.yaml'],
    { JAEGER_OTLP_URL: jaegerOtlpUrl, CLICKHOUSE_URL: `${url}?compress=none` },
  );

  async function query(sql) {
    const response = await fetch(url, { method: 'POST', body: sql });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    return text.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
  }

  async function createTables() {
    for (const file of ['schema.sql', 'billing.sql'])
      await query(readFileSync(projectFile(`deploy/clickhouse/${file}`)));
    // Merges would hide a query that counts a repeated row twice.
    await query('SYSTEM STOP MERGES');
  }

  return { ...routes, chdb, query, createTables, stop: await startAll(dir, [chdb, jaeger, routes.collector]) };
}
