import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readRequests } from '../../../src/ledger/files/read.js';
import { SeenSpans } from '../../../src/ledger/files/seen.js';
import { call, cli, cliJson, line, parseLines, request, tempFile, tempFolder } from '../../cli/helpers.js';

const spans = ['Zoë', 'a "{[" \\', '日本'].map((name) => call({ 'gen_ai.agent.name': name }));
const lines = spans.map((span) => line(span));
const clean = lines.join('');
const pretty = (json, indent = 2) => `${JSON.stringify(json, null, indent)}\n`;
const callsIn = async (content) => {
  const { totals, status, err } = await cliJson(['report', tempFile(content)]);
  return { calls: totals[0]?.calls ?? 0, status, err };
};

/** For many small inputs: `events` needs no index for spans that our processor has finished. */
async function callsPiped(chunks) {
  const { out, status, err } = await cli(['events', '--type', 'cost.record'], chunks);
  return { calls: parseLines(out).length, status, err };
}

const FORMS = {
  'a BOM': `\ufeff${clean}`,
  'joined files with BOMs': lines.map((text) => `\ufeff${text}`).join(''),
  CRLF: clean.replaceAll('\n', '\r\n'),
  'blank lines': `\n${lines.join(' \t\n\r\n')}\n`,
  'no final line break': clean.trimEnd(),
  'joined files without final line breaks': clean.replaceAll('\n', ''),
  'one pretty-printed request': pretty(request(...spans)),
  'a pretty-printed request with a BOM and CRLF': `\ufeff${pretty(request(...spans), '\t').replaceAll('\n', '\r\n')}`,
  'pretty-printed requests': spans.map((span) => pretty(request(span))).join(''),
  'an array of requests': pretty(spans.map((span) => request(span))),
  'an array with a request a line': `[${lines.map((text) => text.trim()).join(',\n')}]`,
  'metrics and logs among the traces': `{"resourceMetrics":[]}\n${clean}{"resourceLogs":[]}\n{}\n`,
  'upper-case ids in a repeat': clean + clean.replaceAll('ab'.repeat(16), 'AB'.repeat(16)),
  gzip: gzipSync(clean),
  'joined gzip files': Buffer.concat(lines.map((text) => gzipSync(text))),
};

test.each(Object.entries(FORMS))('%s gives the clean result, as a file and piped byte by byte', async (_, content) => {
  const expected = await cli(['events'], clean);
  expect(expected.out.split('\n')).toHaveLength(7);
  expect(await cli(['events', tempFile(content)])).toEqual(expected);
  expect(
    await cli(
      ['events'],
      [...Buffer.from(content)].map((byte) => Buffer.of(byte)),
    ),
  ).toEqual(expected);
});

test.each(Object.entries(FORMS))('with %s, a request can be read again by its position', async (_, content) => {
  expect.hasAssertions();
  const path = tempFile(content);
  const onProblem = ({ message }) => expect.fail(message);
  for await (const { spans, position } of readRequests(path, { onProblem })) {
    const again = [];
    for await (const found of readRequests(path, { onProblem, only: [position] })) again.push(...found.spans);
    expect(again).toEqual(spans);
  }
});

test('a last line torn anywhere is only a warning', async () => {
  const last = Buffer.from(lines[2]);
  for (let length = 1; length < last.length - 1; length += 3) {
    const { calls, status, err } = await callsPiped([lines[0], last.subarray(0, length)]);
    expect([calls, status]).toEqual([1, 0]);
    expect(err).toBe('warning: <stdin>:2: the last line is incomplete, and was skipped\n');
  }
});

test('a piece that a killed writer left, with its next request glued on, is only a warning', async () => {
  const first = Buffer.from(lines[0]);
  for (let length = 1; length < first.length - 1; length += 3) {
    const { calls, status, err } = await callsPiped([first.subarray(0, length), lines[1], lines[2]]);
    expect([calls, status]).toEqual([2, 0]);
    expect(err).toBe('warning: <stdin>:1: a request was cut off by the next one, and was skipped\n');
  }
});

test('a line that is cut short, or has other text before a request, is an error that costs only itself', async () => {
  const starts = ['oops ', '{"resourceSpans":[}}'];
  for (let length = 1; length < lines[0].length - 2; length += 7) starts.push(`${lines[0].slice(0, length)}\n`);
  for (const start of starts) {
    const { calls, status, err } = await callsPiped([start, lines[1], lines[2]]);
    expect([calls, status]).toEqual([2, 2]);
    expect(err).toMatch(/^error: <stdin>:1: not valid JSON/);
  }
});

test.each([
  ['text', 'PRIVATE \u001b[2J prompt\n', 'not valid JSON'],
  ['other JSON', '{"prompt":"PRIVATE"}\n', 'Not an OTLP trace request'],
  ['another encoding', Buffer.from(lines[0], 'latin1'), 'not UTF-8'],
  ['brackets', `${'['.repeat(3e6)}${']'.repeat(3e6)}\n`, 'JSON nested more than 1000 deep'],
  ['tiny values', `[${'{},'.repeat(6e6)}0]\n`, 'more than 10000000 JSON values'],
  ['a malformed span', line(call({}, { traceId: 'xyz' })), '1 malformed span(s) skipped: traceId'],
  ['a flood of malformed spans', line(...Array(5000).fill({})), 'more than 1000 spans are malformed'],
])('a line of %s is named, and the rest is read', async (_, bad, cause) => {
  const { calls, status, err } = await callsIn(
    Buffer.concat([lines[1], bad, lines[2]].map((part) => Buffer.from(part))),
  );
  expect([calls, status]).toEqual([2, 2]);
  expect(err).toContain(`traces.jsonl:2: ${cause}`);
  expect(err).not.toContain('PRIVATE');
});

test.each([
  ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le'), 'save it as UTF-8'],
  ['cut-off gzip', gzipSync(clean).subarray(0, 100), 'damaged gzip data'],
  ['a cut-off pretty-printed request', pretty(request(...spans)).slice(0, 500), 'not valid JSON'],
  ['a pretty-printed request with a stray comma', '{\n  "resourceSpans": [],\n}\n', ':3: not valid JSON'],
  ['something else', 'a,b\n'.repeat(5000), 'gave up after 1000 bad lines'],
])('a file of %s fails with its cause', async (_, content, cause) => {
  expect(await callsIn(content)).toEqual({ calls: 0, status: 2, err: expect.stringContaining(cause) });
});

test('a line over the limit is skipped', async () => {
  const member = gzipSync(Buffer.alloc(2 ** 20, 'x'));
  const result = await callsIn(Buffer.concat([...Array(129).fill(member), gzipSync(`\n${clean}`)]));
  expect(result).toEqual({ calls: 3, status: 2, err: expect.stringContaining(':1: longer than the limit of 128 MiB') });
});

test('folders are read at any depth, and what they skip is said', async () => {
  const folder = tempFolder();
  mkdirSync(join(folder, 'tenants'));
  symlinkSync(folder, join(folder, 'tenants', 'loop'));
  writeFileSync(join(folder, 'A.JSONL'), lines[0]);
  writeFileSync(join(folder, 'tenants', 'b.jsonl.1'), lines[1] + lines[0]);
  writeFileSync(join(folder, 'tenants', 'c.jsonl.gz'), gzipSync(lines[2]));
  writeFileSync(join(folder, 'notes.txt'), 'hello');
  const { totals, status, err } = await cliJson(['report', folder]);
  expect([totals[0].calls, status]).toEqual([3, 0]);
  expect(err).toMatch(/Skipped 1 file.*notes\.txt/);
  expect(await cli(['verify', tempFolder()])).toMatchObject({ status: 2, err: expect.stringContaining('No trace') });
});

test('the set of seen spans agrees with a Set, across pages and growth', () => {
  const hex = (digits) => fc.bigInt(0n, 16n ** BigInt(digits) - 1n).map((id) => id.toString(16).padStart(digits, '0'));
  const traces = fc.sample(hex(32), { seed: 7, numRuns: 150 });
  const spanIds = fc.sample(hex(16), { seed: 8, numRuns: 150 });
  const seen = new SeenSpans();
  const reference = new Set();
  let disagreements = 0;
  for (const tag of [0, -1, 0]) {
    for (const traceId of traces) {
      for (const spanId of spanIds) {
        const before = reference.size;
        const isNew = reference.add(traceId + spanId + tag).size > before;
        if (seen.add({ traceId, spanId }, tag) !== isNew) disagreements++;
      }
    }
  }
  expect(reference.size).toBeGreaterThan(20_000);
  expect(disagreements).toBe(0);
});

test('an empty file gets a warning', async () => {
  expect(await callsIn('\n')).toEqual({ calls: 0, status: 0, err: expect.stringMatching(/No spans in .*traces/) });
});
