import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRecorder, OtlpExporter } from '../../../src/index.js';
import { cli, parseLines, STORED } from '../../cli/helpers.js';
import { startReceiver } from '../../support/receiver.js';
import { startTracing } from '../../support/tracing.js';
import { PROTOBUF, startServer } from './helpers.js';

const settings = { seed: Number(process.env.FUZZ_SEED ?? 7), numRuns: Number(process.env.FUZZ_RUNS ?? 100) };
const stored = readFileSync(STORED);
const [firstLine] = stored.toString().split('\n');
const INTERNAL_ERROR = /Cannot read|is not a function|is not iterable|could not be (shown|read:)/;

/** Overwrites, inserts and removes bytes. */
const damaged = (bytes) =>
  fc
    .array(fc.tuple(fc.noBias(fc.nat(bytes.length)), fc.nat(6), fc.uint8Array({ maxLength: 3 })), {
      minLength: 1,
      maxLength: 3,
    })
    .map((edits) =>
      edits.reduce(
        (result, [at, removed, put]) => Buffer.concat([result.subarray(0, at), put, result.subarray(at + removed)]),
        bytes,
      ),
    );

const anyValue = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.jsonValue({ maxDepth: 2 }).map((value) => ({ stringValue: JSON.stringify(value) })),
  fc.constantFrom(
    { intValue: '-1' },
    { doubleValue: 1e308 },
    { doubleValue: 'NaN' },
    { boolValue: true },
    { stringValue: '__proto__' },
    { arrayValue: { values: [{}] } },
    { kvlistValue: { values: [{ key: 'toString', value: { intValue: 1 } }] } },
  ),
);

/** Keeps the JSON well-formed, and puts other values in its fields. */
const retyped = (text) =>
  fc.array(fc.tuple(fc.noBias(fc.nat()), anyValue), { minLength: 1, maxLength: 12 }).map((edits) => {
    const fields = [];
    const json = JSON.parse(text, function (key, value) {
      if (key !== 'key' && !key.endsWith('Value')) fields.push([this, key]);
      return value;
    });
    for (const [pick, value] of edits) {
      const [holder, key] = fields[pick % fields.length];
      holder[key] = value;
    }
    return Buffer.from(JSON.stringify(json));
  });

async function ourProtobuf() {
  const receiver = await startReceiver();
  const { processor } = startTracing({ exporter: new OtlpExporter({ url: receiver.url, spoolDir: false }) });
  const recorder = createRecorder({ framework: 'test' });
  await recorder.agent({ name: 'clerk' }, () => {
    recorder.modelCall({ model: 'gpt-4o', usage: { inputTokens: 100, outputTokens: 10 } });
    recorder.handoff({ from: 'clerk', to: 'boss' });
  });
  await processor.flush();
  await receiver.close();
  return receiver.bodies[0];
}

test('the receiver accepts a damaged request or says why not, and what it stores can be read', async () => {
  const server = await startServer();
  const protobuf = await ourProtobuf();
  const requests = fc.oneof(
    fc.tuple(damaged(protobuf), fc.constant(PROTOBUF)),
    fc.tuple(damaged(gzipSync(protobuf)), fc.constant({ ...PROTOBUF, 'content-encoding': 'gzip' })),
    fc.tuple(damaged(Buffer.from(firstLine))),
    fc.tuple(retyped(firstLine)),
  );
  const statuses = new Set();
  await fc.assert(
    fc.asyncProperty(requests, async ([bytes, headers]) => {
      const { status, body } = await server.send(bytes, headers);
      statuses.add(status);
      if (status !== 200) expect(body).toMatch(/The body is not .+: \S/);
    }),
    { ...settings, numRuns: 4 * settings.numRuns },
  );
  expect(statuses).toEqual(new Set([200, 400]));
  expect(server.warnings.join('\n')).not.toMatch(INTERNAL_ERROR);
  expect(await cli(['report', server.dataDir])).toMatchObject({ status: 0, err: '' });
});

test('the commands finish on a damaged file, name each fault, and keep the lines after it', async () => {
  const pretty = Buffer.from(JSON.stringify(JSON.parse(firstLine), null, 1));
  const lastLine = stored.toString().trimEnd().split('\n').at(-1);
  const lastIds = parseLines((await cli(['events'], lastLine)).out).map((event) => event.event_id);
  expect(lastIds.length).toBeGreaterThan(0);
  const files = fc.oneof(damaged(stored), damaged(pretty), ...stored.toString().trimEnd().split('\n').map(retyped));
  await fc.assert(
    fc.asyncProperty(files, async (bytes) => {
      for (const command of ['events', 'report', 'verify']) {
        const { status, out, err } = await cli([command], [bytes, '\n', lastLine]);
        // A mismatch outranks a bad line.
        if (status !== 1) expect(err).toMatch(status === 2 ? /^error: <stdin>:\d+: \S/ : /^(?!error)/);
        expect(err).not.toMatch(INTERNAL_ERROR);
        expect(out + err).not.toMatch(/[^\P{Cc}\n]/u);
        expect(out).not.toBe('');
        if (command === 'events') for (const id of lastIds) expect(out).toContain(id);
      }
    }),
    // Each report starts a database.
    { ...settings, numRuns: settings.numRuns / 4, endOnFailure: true },
  );
});
