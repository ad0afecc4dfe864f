import { Readable, Writable } from 'node:stream';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { run } from '../../src/cli/run.js';
import { createRecorder } from '../../src/index.js';
import { startTracing } from '../support/tracing.js';
import { call, cli, line, lineOf, parseLines } from './helpers.js';

test('prints what subscribers saw, custom events too, once each and without control characters', async () => {
  const tracing = startTracing({ captureContent: true, customEvents: { refund: z.object({ cents: z.number() }) } });
  const recorder = createRecorder({ framework: 'test' });
  await recorder.agent({ name: 'clerk', input: 'hi \u001b[2J\u009b\u007f\u2028' }, () => {
    recorder.modelCall({ model: 'gpt-4o', usage: { inputTokens: 5, outputTokens: 1 } });
    recorder.handoff({ from: 'clerk', to: 'boss', context: { order: 1 } });
    recorder.emit('refund', { cents: 250 });
  });
  const { out, err, status } = await cli(['events'], lineOf(await tracing.exported()).repeat(2));
  expect(tracing.ofType('refund')).toHaveLength(1);
  expect(parseLines(out)).toEqual(tracing.events);
  expect(out.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u2028]/u);
  expect([status, err]).toEqual([0, '']);
});

test('filters by type and tenant, and says what gave no event', async () => {
  const input = line(call(), call({ 'spanledger.org_id': 'globex' }), call({ 'gen_ai.usage.input_tokens': 1.5 }));
  const { out, err, status } = await cli(['events', '--type', 'cost.record,cost.recrod', '--org', 'acme'], input);
  expect(parseLines(out)).toMatchObject([{ event_type: 'cost.record', org_id: 'acme' }]);
  expect(err).toMatch(/1 invalid span.*<stdin>:1: .*prompt_tokens/);
  expect(err).toContain('--type cost.recrod');
  expect(status).toBe(0);
});

test('a second copy of a span adds only the events that the first lacked', async () => {
  const first = call({ 'spanledger.event_types': ['cost.record'] });
  const { out } = await cli(['events'], line(first, call({}, { spanId: first.spanId })));
  expect(parseLines(out).map((event) => event.event_type)).toEqual(['cost.record', 'model.invoke']);
});

test.each([
  ['EPIPE', 0, /^$/],
  ['ENOSPC', 2, /could not be written: ENOSPC/],
])('output that fails with %s stops the reading, with status %i', async (code, status, message) => {
  function* endless() {
    for (;;) yield Buffer.from(line(call()));
  }
  let err = '';
  const streams = {
    stdin: Readable.from(endless()),
    stdout: new Writable({ write: (_chunk, _encoding, done) => done(Object.assign(new Error(code), { code })) }),
    stderr: new Writable({
      write(chunk, _encoding, done) {
        err += chunk;
        done();
      },
    }),
  };
  expect(await run(['events'], streams)).toBe(status);
  expect(err).toMatch(message);
});

test.each(['events', 'report', 'verify', 'serve'])('%s has help', async (command) => {
  const usage = expect.stringContaining(`Usage: spanledger ${command}`);
  expect(await cli([command, '--help'])).toEqual({ status: 0, out: usage, err: '' });
});

test('--from and --to select events by their own time', async () => {
  const days = ['2026-02-28', '2026-03-01', '2026-03-02'];
  const input = line(...days.map((day) => call({}, { time: `${day}T23:59:59.999Z` })));
  const { out } = await cli(['events', '--type', 'cost.record', '--from', days[1], '--to', days[1]], input);
  expect(parseLines(out).map((event) => event.timestamp_ns)).toEqual([`${Date.parse('2026-03-02') - 1}000000`]);
});
