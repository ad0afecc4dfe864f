import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { withOrg } from '../../src/index.js';
import { startApp } from './app.js';
import { attribute, expectInJaeger, reportOf, spansIn } from './destinations.js';
import { startKafkaStack } from './kafka-stack.mjs';
import { metricTotal } from './servers.mjs';

const TENANTS = ['acme', 'globex', 'initech', 'Umbrella Ltd'];
// 100 tokens in at $2 a million and 10 out at $10 a million.
const PICODOLLARS_A_CALL = 300_000_000;

let stack: Awaited<ReturnType<typeof startKafkaStack>>;
beforeAll(async () => {
  stack = await startKafkaStack();
  await stack.createTopic();
}, 240_000);
afterAll(() => stack?.stop());

const written = ({ telemetryUrl }) =>
  metricTotal(telemetryUrl, 'otelcol_exporter_sent_spans', { exporter: 'file/tenants' });

async function untilWritesMore(consumer) {
  const before = await written(consumer);
  await expect.poll(() => written(consumer), { timeout: 120_000 }).toBeGreaterThan(before);
}

/** Makes runs until it is stopped, and then tells how many each tenant had. */
function startTraffic(app) {
  const calls = new Map();
  let running = true;
  const done = (async () => {
    for (let index = 1; running; index++) {
      const org = TENANTS[Math.floor(Math.sqrt(index % 16))];
      await app.run(org);
      calls.set(org, (calls.get(org) ?? 0) + 1);
      await sleep(25);
    }
  })();
  const stop = () => {
    running = false;
    return done.then(() => calls);
  };
  onTestFinished(async () => void (await stop()));
  return stop;
}

test("every tenant's total is exact after the broker, a consumer and the gateway are killed mid-run", async () => {
  const app = startApp(stack);
  const [one, two] = stack.consumers;
  const stopTraffic = startTraffic(app);
  await Promise.all(stack.consumers.map(untilWritesMore));

  await stack.broker.kill();
  await stack.broker.start();
  await Promise.all(stack.consumers.map(untilWritesMore));

  await one.collector.kill();
  await untilWritesMore(two);
  await one.collector.start();
  await untilWritesMore(one);

  await stack.gateway.kill();
  await stack.gateway.start();
  await untilWritesMore(two);
  const calls = await stopTraffic();
  await app.deliver();

  await expectExactBills(calls);
  await expectInJaeger(stack, app.spans().slice(-4));
}, 600_000);

async function expectExactBills(calls) {
  const rows = [...calls.keys()].sort().map((org) => {
    return { org, calls: calls.get(org), cost_picodollars: String(calls.get(org) * PICODOLLARS_A_CALL) };
  });
  const folders = stack.consumers.map(({ tenantsDir }) => tenantsDir);
  const report = () => reportOf('--by', 'org', ...rows.flatMap(({ org }) => ['--org', org]), ...folders);
  await expect.poll(report, { interval: 2000, timeout: 120_000 }).toMatchObject({ rows, missing_calls: [] });
}

test('a message that a consumer could not write stays in Kafka for its next start', async () => {
  const app = startApp(stack);
  for (const { tenantsDir } of stack.consumers) {
    mkdirSync(tenantsDir, { recursive: true });
    renameSync(tenantsDir, `${tenantsDir}.earlier`);
    writeFileSync(tenantsDir, 'A file where the folder should be');
  }
  await app.run('hooli');
  await app.deliver();
  await expect.poll(() => stack.consumers.map(({ collector }) => collector.log).join()).toContain('not a directory');
  // Offsets are committed every second.
  await sleep(3000);

  for (const { collector, tenantsDir } of stack.consumers) {
    await collector.kill();
    rmSync(tenantsDir);
    renameSync(`${tenantsDir}.earlier`, tenantsDir);
    await collector.start();
  }
  await expectExactBills(new Map([['hooli', 1]]));
});

test("a request far above Kafka's default of 1 MB passes", async () => {
  const app = startApp(stack);
  const attributes = { blob: randomBytes(3 * 2 ** 20).toString('base64') };
  withOrg('large', () => app.provider.getTracer('shop').startSpan('upload', { attributes }).end());
  await app.deliver();

  const files = stack.consumers.map(({ tenantsDir }) => join(tenantsDir, 'large.jsonl'));
  const blobs = () =>
    files
      .filter(existsSync)
      .flatMap(spansIn)
      .map((span) => attribute(span, 'blob')?.length);
  await expect.poll(blobs).toContain(attributes.blob.length);
});
