// Usage: node bench/soak/run.mjs [runs] [kills]
// Mixed runs for 100 tenants go through a sampler, kills, a small spool and a failing receiver. The report must equal the script.
import assert from 'node:assert/strict';
import { execFileSync, fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startChild } from '../peers/child.mjs';
import { seeded } from './random.mjs';
import { scriptOf } from './script.mjs';

const [RUNS = 40_000, KILLS = 12] = process.argv.slice(2).map(Number);
const folder = mkdtempSync(join(tmpdir(), 'spanledger-soak-'));
const [data, spoolDir, journalPath] = ['data', 'spool', 'journal'].map((name) => join(folder, name));
const server = spawn(process.execPath, ['dist/cli/main.js', 'serve', '--port', '0', '--data-dir', data], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
process.on('exit', () => {
  server.kill();
  rmSync(folder, { recursive: true, force: true });
});
const [url] = String(await once(server.stdout, 'data')).match(/http:\S+/);
const proxy = await startChild(new URL('flaky-proxy.mjs', import.meta.url), [`${url}/v1/traces`]);

/** The numbers that the application noted after a word. */
function noted(word) {
  const lines = readFileSync(journalPath, 'utf8').matchAll(new RegExp(`^${word} (\\d+)$`, 'gm'));
  return Array.from(lines, ([, number]) => Number(number));
}

/** Throws unless the command ends with status 0, which `report` does not when calls are missing. */
const spanledger = (...args) =>
  execFileSync(process.execPath, ['dist/cli/main.js', ...args, data], { maxBuffer: 2 ** 30, encoding: 'utf8' });

// The kills share about half of the runs. The last life has the rest, and shows whether the heap grows.
const random = seeded(15);
for (let life = 0, first = 0; life <= KILLS; life++, first = noted('begun').at(-1) + 1) {
  const killAfter = life < KILLS ? first + random(Math.ceil(RUNS / KILLS)) : undefined;
  const options = { url: proxy.greeting, spoolDir, journalPath, runs: RUNS, first, killAfter };
  const app = fork(new URL('app.mjs', import.meta.url), [JSON.stringify(options)], {
    execArgv: ['--expose-gc', '--no-warnings'],
  });
  const signal = life < KILLS ? 'SIGKILL' : null;
  app.once('message', () => setTimeout(() => app.kill(signal), random(100)));
  assert.deepEqual(await once(app, 'exit'), [signal ? null : 0, signal]);
}
const sum = (word) => noted(word).reduce((total, count) => total + count, 0);
console.log('Heap after each fifth of the last life, in MiB:', noted('heap').join(' '));
console.log(`${await proxy.ask('failures')} requests failed.`);
console.log(`The spool shed ${sum('spans_dropped')} spans, and the content of ${sum('content_dropped')}.`);
assert.ok(sum('content_dropped') > 0, 'The spool was never too small');
proxy.stop();
server.kill();
await once(server, 'exit');

// A finished run must be billed. One that a kill cut short is billed if its call had ended, which only the record knows.
const finished = new Set(noted('finished'));
const costs = spanledger('events', '--type', 'cost.record').trim().split('\n');
const recorded = new Set(costs.map((line) => Number(JSON.parse(line).labels.run)));
const script = scriptOf(RUNS);
assert.deepEqual(
  [...finished].filter((index) => !recorded.has(index)).map((index) => script[index]),
  [],
);
const expected = {};
for (const [index, { org, inputTokens, outputTokens }] of script.entries()) {
  if (!finished.has(index) && !recorded.has(index)) continue;
  const [calls, input, output] = expected[org] ?? [0, 0, 0];
  expected[org] = [calls + 1, input + inputTokens, output + outputTokens];
}
const { rows } = JSON.parse(spanledger('report', '--by', 'org', '--format', 'json'));
// gpt-4o costs $2.50 and $10 for a million tokens in and out.
const picodollars = ([, input, output]) => String(2_500_000 * input + 10_000_000 * output);
assert.deepEqual(
  rows.map((row) => [row.org, row.calls, row.input_tokens, row.output_tokens, row.cost_picodollars]).sort(),
  Object.entries(expected)
    .map(([org, sums]) => [org, ...sums, picodollars(sums)])
    .sort(),
);
console.log(
  `${KILLS} kills cut ${RUNS - finished.size} runs short, of which ${recorded.size - finished.size} had ended their call.`,
);
console.log(`The calls, tokens and dollars of all ${rows.length} tenants equal the script's, and no call is missing.`);
