import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { type Stack, startApp } from './app.js';
import { byId, eventsAfterCrash, expectInJaeger } from './destinations.js';
import { metricTotal, startStack } from './servers.mjs';

let stack: Stack;
let app: ReturnType<typeof startApp>;
beforeEach(async () => {
  stack = await startStack();
  app = startApp(stack);
});
afterEach(() => stack.stop());

async function runs(count) {
  for (let index = 0; index < count; index++) {
    await app.run('acme', { violation: index % 5 === 0 });
    await sleep(10);
  }
}

async function expectNothingLost() {
  await app.deliver();
  expect(await eventsAfterCrash(join(stack.tenantsDir, 'acme.jsonl'))).toEqual(byId(app.events));
  expect(await eventsAfterCrash(stack.violationsFile)).toEqual(
    byId(app.events.filter((e) => e.event_type === 'policy.violation')),
  );
  await expectInJaeger(stack, app.spans());
}

test.for(['collector', 'jaeger'])('nothing is lost when %s is killed and restarted mid-run', async (name) => {
  await runs(20);
  await app.deliver();
  for (let round = 0; round < 3; round++) {
    const traffic = runs(80);
    await sleep(400);
    await stack[name].kill();
    await runs(20);
    await stack[name].start();
    await traffic;
  }
  await expectNothingLost();
});

test('what the collector acknowledged survives its death while Jaeger is down', async () => {
  await stack.jaeger.kill();
  await runs(20);
  await app.deliver();
  await stack.collector.kill();
  await Promise.all([stack.collector.start(), stack.jaeger.start()]);
  await expectNothingLost();
});

test('what Jaeger acknowledged survives its death', async () => {
  await runs(20);
  await app.deliver();
  await expect.poll(() => metricTotal(stack.telemetryUrl, 'otelcol_exporter_queue_size')).toBe(0);
  await stack.jaeger.kill();
  await stack.jaeger.start();
  await expectNothingLost();
});

test("a tenant's file that cannot be written is retried until it can", async () => {
  writeFileSync(stack.tenantsDir, 'A file where the folder should be');
  await runs(5);
  await expect.poll(() => stack.collector.log).toContain('not a directory');
  rmSync(stack.tenantsDir);
  await expectNothingLost();
});

test('a record torn by a kill does not cost the one that is appended to it', async () => {
  await runs(1);
  await app.deliver();
  await stack.collector.kill();
  appendFileSync(join(stack.tenantsDir, 'acme.jsonl'), '{"resourceSpans":[{"resource":{"attributes":[{"key":"serv');
  await stack.collector.start();
  await runs(1);
  await expectNothingLost();
});
