import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect, test } from 'vitest';
import { run } from '../../src/cli/run.js';
import { modelSpan, runSpan, scoreSpan, serve, span } from '../server/support.js';
import { cli, line, tempFile, tempFolder } from './helpers.js';

const input = line(
  runSpan({ id: 1, 'spanledger.label.user': 'u1' }),
  modelSpan({ id: 2, parent: 1, usd: 0.1 }),
  modelSpan({ id: 3, parent: 1, usd: 0.2, model: '=cmd\u001b' }),
  modelSpan({ id: 4, parent: 1, model: 'house' }),
  span({ id: 5, parent: 1, kind: 'tool', 'gen_ai.tool.name': 'find' }),
  scoreSpan({ id: 6, parent: 1, score: 0.5 }),
).repeat(2);

test('the views hold each thing once, join by run, and add dollars exactly', async () => {
  const query = `
    SELECT runs.labels['user'] AS user, runs.agents, runs.day, runs.cost_usd, tool, score,
      (SELECT sum(cost_usd) FROM calls) AS dollars, (SELECT count(*) - count(cost_usd) FROM calls) AS unpriced
    FROM runs JOIN tool_calls USING (trace_id, run_id) JOIN scores USING (trace_id, run_id); -- done`;
  const { out, status } = await cli(['sql', query, '--format', 'json'], input);
  expect([status, JSON.parse(out)]).toEqual([
    0,
    [
      {
        user: 'u1',
        agents: ['Planner'],
        day: '2026-03-01',
        cost_usd: 0.3,
        tool: 'find',
        score: 0.5,
        dollars: 0.3,
        unpriced: 1,
      },
    ],
  ]);
});

test('text stays text in the table and in CSV, and numbers stay numbers', async () => {
  const query = 'SELECT model, -cost_usd AS credit FROM calls WHERE cost_usd = 0.2';
  expect((await cli(['sql', query, '--format', 'csv'], input)).out).toBe("model,credit\n'=cmd\\u001b,-0.2\n");
  expect((await cli(['sql', query], input)).out).toContain('| =cmd\\u001b |   -0.2 |');
});

test('Parquet keeps a large sum exact', async () => {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const bytes = buffer(stdout);
  const query = 'SELECT sum(input_tokens) + 9007199254740993 AS sum FROM calls';
  expect(
    await run(['sql', query, tempFile(input), '--format', 'parquet'], { stdin: Readable.from([]), stdout, stderr }),
  ).toBe(0);
  stdout.end();
  const connection = await (await DuckDBInstance.create()).connect();
  const result = await connection.runAndReadAll('SELECT sum::VARCHAR FROM read_parquet($1)', [
    tempFile(await bytes, 'a.parquet'),
  ]);
  expect(result.getRows()).toEqual([['9007199254741293']]);
});

test('a query can neither write nor read another file, and a mistake is named', async () => {
  const [other, written] = ['other.csv', 'written.csv'].map((name) => join(tempFolder(), name));
  writeFileSync(other, 'a\nunseen\n');
  const cases = [
    [`COPY calls TO '${written}'`, 'only reads'],
    [`SELECT 1; COPY calls TO '${written}'`, 'only reads'],
    ['SET enable_external_access = true', 'only reads'],
    [`FROM read_csv('${other}')`, 'Permission Error'],
    ['SELECT tenant FROM calls', '"tenant" not found'],
  ];
  for (const [query, cause] of cases) {
    expect(await cli(['sql', query], input)).toEqual({ status: 2, out: '', err: expect.stringContaining(cause) });
  }
  expect(existsSync(written)).toBe(false);
});

test("a running server's folder is queried through its saved index and what came after", async () => {
  const { post, store, dataDir } = await serve();
  await post(modelSpan({ id: 2, usd: 0.1 }));
  await store().upkeep();
  await post(modelSpan({ id: 3, usd: 0.2 }));
  const { out } = await cli(['sql', 'SELECT sum(cost_usd) AS usd FROM calls', dataDir, '--format', 'csv']);
  expect(out).toBe('usd\n0.3\n');
});

test('a run with no priced call has no cost, and one with no call costs 0', async () => {
  const costs = async (...spans) =>
    JSON.parse(
      (await cli(['sql', 'SELECT cost_usd IS NULL AS unknown FROM runs', '--format', 'json'], line(...spans))).out,
    );
  expect(await costs(runSpan({ id: 1 }), modelSpan({ id: 2, parent: 1, model: 'house' }))).toEqual([{ unknown: true }]);
  expect(await costs(runSpan({ id: 1 }))).toEqual([{ unknown: false }]);
});
