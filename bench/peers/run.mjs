// Usage: node bench/peers/run.mjs [--starts 2] [--rounds 4] [--only spanledger,floor] [langgraph | langgraph/small ...]
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { quantile, startChild } from './child.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    starts: { type: 'string', default: '2' },
    rounds: { type: 'string', default: '4' },
    only: { type: 'string' },
  },
});
const WARM_UP_ROUNDS = 7;
const WORKLOADS = [
  { framework: 'openai-agents', size: 'small', runs: 400, peers: ['OpenInference'] },
  { framework: 'openai-agents', size: 'large', runs: 20, peers: ['OpenInference'] },
  { framework: 'langgraph', size: 'small', runs: 200, peers: ['OpenInference', 'OpenLLMetry', 'Langfuse'] },
  { framework: 'langgraph', size: 'large', runs: 15, peers: ['OpenInference', 'OpenLLMetry', 'Langfuse'] },
  { framework: 'bedrock', size: 'small', runs: 500, peers: ['OpenInference'] },
  { framework: 'bedrock', size: 'large', runs: 200, peers: ['OpenInference'] },
].filter(
  ({ framework, size }) =>
    positionals.length === 0 || positionals.some((chosen) => `${framework}/${size}`.startsWith(chosen)),
);

const sink = await startChild(new URL('sink.mjs', import.meta.url));
// Without the caller's settings, no contender can be sent anywhere but the sink.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([key]) => !/^(OTEL|LANG(SMITH|CHAIN|FUSE)|TRACELOOP|OPENAI)_/.test(key)),
);

async function measure({ framework, size, runs, peers }) {
  const rows = [
    { name: 'untraced' },
    { name: 'floor' },
    ...['content on', 'default'].map((variant) => ({ name: 'spanledger', variant })),
    ...peers.flatMap((name) => ['protobuf', 'JSON'].map((variant) => ({ name, variant }))),
  ]
    .filter(({ name }) => !values.only || values.only.split(',').includes(name))
    .map((row, index) => ({ ...row, path: `/${index}`, samples: [] }));
  // Fresh processes each time, since how the compiler treats one process is partly luck.
  for (let start = 0; start < values.starts; start++) {
    for (const row of rows) {
      const job = { framework, size, name: row.name, variant: row.variant, url: sink.greeting + row.path };
      row.child = await startChild(new URL('contender.mjs', import.meta.url), [JSON.stringify(job)], { env });
    }
    await Promise.all(
      rows.map(async (row) => {
        for (let round = 0; round < WARM_UP_ROUNDS; round++) await row.child.ask(runs);
      }),
    );
    for (let round = -1; round < values.rounds; round++) {
      for (const row of round % 2 ? rows.toReversed() : rows) {
        const millis = await row.child.ask(runs);
        // A stock batch processor's flush does not wait for a request that is already on its way.
        await sleep(50);
        const { spans, bytes } = await sink.ask(row.path);
        // This round only empties the sink's counts.
        if (round < 0) continue;
        row.samples.push(millis);
        checkSpans(row, spans / runs);
        row.bytes = bytes / runs;
      }
    }
    for (const row of rows) row.child.stop();
  }
  return rows.map((row) => ({ ...row, median: quantile(row.samples, 0.5) }));
}

/** Nobody wins by dropping: every run must bring the same spans, at least one for each model and tool call. */
function checkSpans(row, spans) {
  if (row.variant && (spans < row.child.greeting.calls || Math.abs(spans - (row.spans ?? spans)) > 0.05 * spans)) {
    throw new Error(`${row.name} (${row.variant}) delivered ${spans} spans a run, after ${row.spans}`);
  }
  row.spans = spans;
}

function print(title, rows, peers) {
  const median = (name) => rows.find((row) => row.name === name)?.median;
  const fastest = Math.min(...rows.filter((row) => peers.includes(row.name)).map((row) => row.median));
  console.log(
    `\n### ${title}\n\n| Contender | CPU ms | Quartiles | Added ms | Ratio | Spans | kB |\n|---|--:|--:|--:|--:|--:|--:|`,
  );
  for (const row of rows) {
    const cells = [
      row.variant ? `${row.name}, ${row.variant}` : row.name,
      row.median.toFixed(2),
      [0.25, 0.75].map((share) => quantile(row.samples, share).toFixed(2)).join('–'),
      (row.median - median('untraced')).toFixed(2),
      ...(row.variant
        ? [
            ((row.median - median('floor')) / (fastest - median('floor'))).toFixed(2),
            row.spans.toFixed(0),
            (row.bytes / 1000).toFixed(1),
          ]
        : ['', '', '']),
    ];
    console.log(`| ${cells.join(' | ')} |`);
  }
}

console.log(
  `Node ${process.version}, ${cpus().length} × ${cpus()[0].model}. Ratio: (row − floor) / (fastest peer − floor).`,
);
for (const workload of WORKLOADS)
  print(`${workload.framework}, ${workload.size}`, await measure(workload), workload.peers);
sink.stop();
