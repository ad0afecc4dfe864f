import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { deliveryFor } from '../../../src/tracer/export/delivery.js';
import { OtlpExporter } from '../../../src/tracer/export/otlp-exporter.js';
import { startReceiver } from '../../support/receiver.js';
import { makeSpan } from './spans.js';

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'spanledger-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile())
    .sort();

export async function receiverForTest(options?) {
  const receiver = await startReceiver(options);
  onTestFinished(() => receiver.close());
  return receiver;
}

/** A loopback port that this test has just had, and on which nothing listens now. */
export async function stoppedReceiver() {
  const receiver = await startReceiver();
  await receiver.close();
  return receiver;
}

/** A delivery as the processor sees it, with the problems it reported. */
export function watch(createDelivery) {
  const problems = [];
  const delivery = createDelivery((kind, message) => problems.push({ kind, message }));
  onTestFinished(() => delivery.shutdown(0).catch(() => {}));
  return {
    delivery,
    problems,
    kinds: () => [...new Set(problems.map((problem) => problem.kind))],
    add(spanNames, attributes?) {
      for (const name of spanNames) delivery.add(makeSpan({ name, ...(attributes && { attributes }) }));
    },
  };
}

export function openExporter(options) {
  const spoolDir = 'spoolDir' in options ? options.spoolDir : temporaryFolder();
  return { spoolDir, ...watch((report) => deliveryFor(new OtlpExporter({ ...options, spoolDir }), report)) };
}

export const names = (count, prefix = 'span') => Array.from({ length: count }, (_, index) => `${prefix}-${index}`);

/** Sorted, with repeats kept. */
export const received = (receiver) =>
  receiver
    .spans()
    .map((span) => span.name)
    .sort();
