// Usage: node bench/peers/run.mjs [--quick] [--starts 2] [--rounds 6] [--streamed] [--only spanledger,floor] [langgraph/small ...]
// --quick is one start of four rounds after half the warm-up, with only the floor, content on and the fastest peer.
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { quantile, startChild } from './child.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    starts: { type: 'string' },
    rounds: { type: 'string' },
    only: { type: 'string' },
    streamed: { type: 'boolean' },
    quick: { type: 'boolean' },
  },
});
const { quick, starts = quick ? 1 : 2, rounds = quick ? 4 : 6 } = values;
// A machine's speed drifts within seconds, so a round is several short turns of each contender.
const TURNS_PER_ROUND = 4;
// Each list of peers starts with the fastest, which is faster with the JSON exporter.
const OTHERS = ['Langfuse', 'OpenInference', 'OpenLLMetry'];
// `runs` take about a quarter of a second. V8 compiles what is called once a run only after thousands of them.
const WORKLOADS = [
  { framework: 'openai-agents', size: 'small', runs: 150, warmUp: 9000, peers: ['OpenInference'] },
  { framework: 'openai-agents', size: 'large', runs: 6, warmUp: 360, peers: ['OpenInference'] },
  { framework: 'langgraph', size: 'small', runs: 50, warmUp: 5000, peers: OTHERS },
  { framework: 'langgraph', size: 'large', runs: 6, warmUp: 360, peers: OTHERS },
  { framework: 'bedrock', size: 'small', runs: 250, warmUp: 9000, peers: ['OpenInference'] },
  { framework: 'bedrock', size: 'large', runs: 80, warmUp: 4000, peers: ['OpenInference'] },
  { framework: 'direct', size: 'small', runs: 600, warmUp: 9000, peers: ['OpenInference'] },
  { framework: 'direct', size: 'large', runs: 200, warmUp: 3000, peers: ['OpenInference'] },
  { framework: 'direct', size: 'small streamed', runs: 200, warmUp: 5000, peers: ['OpenInference'] },
  { framework: 'direct', size: 'large streamed', runs: 40, warmUp: 800, peers: ['OpenInference'] },
];
// With OpenLLMetry installed, the streamed LangGraph run fails.
const STREAMING = ['Langfuse', 'OpenInference'];
const STREAMED = [
  { framework: 'openai-agents', size: 'small streamed', runs: 60, warmUp: 9000, peers: ['OpenInference'] },
  { framework: 'openai-agents', size: 'large streamed', runs: 4, warmUp: 160, peers: ['OpenInference'] },
  { framework: 'langgraph', size: 'small streamed', runs: 20, warmUp: 3000, peers: STREAMING },
  { framework: 'langgraph', size: 'large streamed', runs: 3, warmUp: 90, peers: STREAMING },
];
const chosen = (values.streamed ? STREAMED : WORKLOADS).filter(
  ({ framework, size }) =>
    positionals.length === 0 || positionals.some((name) => `${framework}/${size}`.startsWith(name)),
);

const sink = await startChild(new URL('sink.mjs', import.meta.url));
// Without the caller's settings, no contender can be sent anywhere but the sink.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([key]) => !/^(OTEL|LANG(SMITH|CHAIN|FUSE)|TRACELOOP|OPENAI)_/.test(key)),
);

// Waiting for its turn, a contender would pass for idle, and V8 would throw away its heap and compiled code.
const execArgv = ['--no-memory-reducer'];

function contenders(peers) {
  if (quick)
    return [{ name: 'floor' }, { name: 'spanledger', variant: 'content on' }, { name: peers[0], variant: 'JSON' }];
  return [
    { name: 'untraced' },
    { name: 'floor' },
    ...['content on', 'default', 'subscribed'].map((variant) => ({ name: 'spanledger', variant })),
    ...peers.flatMap((name) => ['protobuf', 'JSON'].map((variant) => ({ name, variant }))),
  ];
}

async function measure({ framework, size, runs, warmUp, peers }) {
  const rows = contenders(peers)
    .filter(({ name }) => !values.only || values.only.split(',').includes(name))
    .map((row, index) => ({ ...row, path: `/${index}`, samples: [] }));
  // Fresh processes each time, since how the compiler treats one process is partly luck.
  for (let start = 0; start < starts; start++) {
    for (const row of rows) {
      const job = { framework, size, name: row.name, variant: row.variant, url: sink.greeting + row.path };
      row.child = await startChild(new URL('contender.mjs', import.meta.url), [JSON.stringify(job)], { env, execArgv });
    }
    for (let done = 0; done < (quick ? warmUp / 2 : warmUp); done += runs)
      await Promise.all(rows.map((row) => row.child.ask({ runs })));
    await playRound(rows, runs, 1);
    for (let round = 0; round < rounds; round++) {
      for (const { row, millis, spans, bytes } of await playRound(rows, runs, TURNS_PER_ROUND)) {
        row.samples.push(millis);
        checkSpans(row, spans);
        row.bytes = bytes;
      }
    }
    for (const row of rows) row.child.stop();
  }
  return rows;
}

/** Each contender's CPU, spans and bytes for one run. */
async function playRound(rows, runs, turns) {
  const used = new Map();
  for (let turn = 1; turn <= turns; turn++) {
    for (const row of turn % 2 ? rows : rows.toReversed())
      used.set(row, await row.child.ask({ runs, flush: turn === turns }));
  }
  // A stock batch processor's flush does not wait for a request that is already on its way.
  await sleep(100);
  const results = [];
  for (const row of rows) {
    const { spans, bytes } = await sink.ask(row.path);
    results.push({
      row,
      millis: used.get(row) / runs / turns,
      spans: spans / runs / turns,
      bytes: bytes / runs / turns,
    });
  }
  return results;
}

/** Nobody wins by dropping: every run must bring the same spans, at least one for each model and tool call. */
function checkSpans(row, spans) {
  if (row.variant && (spans < row.child.greeting.calls || Math.abs(spans - (row.spans ?? spans)) > 0.05 * spans)) {
    throw new Error(`${row.name} (${row.variant}) delivered ${spans} spans a run, after ${row.spans}`);
  }
  row.spans = spans;
}

/** Contenders are compared within each round, and the median is taken of that. */
function print(title, rows, peers) {
  const median = (samples) => quantile(samples, 0.5);
  const spread = (samples) => [0.25, 0.75].map((share) => quantile(samples, share).toFixed(2)).join('–');
  const over = (name, { samples }) =>
    samples.map((millis, round) => millis - rows.find((row) => row.name === name)?.samples[round]);
  const [fastest] = rows
    .filter((row) => peers.includes(row.name))
    .map((row) => over('floor', row))
    .sort((a, b) => median(a) - median(b));
  console.log(`\n### ${title}\n\n| Contender | CPU ms | Added ms | Quartiles | Ratio | Quartiles | Spans | kB |`);
  console.log('|---|--:|--:|--:|--:|--:|--:|--:|');
  for (const row of rows) {
    const added = over(quick ? 'floor' : 'untraced', row);
    const cells = [
      row.variant ? `${row.name}, ${row.variant}` : row.name,
      median(row.samples).toFixed(2),
      median(added).toFixed(2),
      spread(added),
    ];
    const ratios = over('floor', row).map((millis, round) => millis / fastest?.[round]);
    const traced = [median(ratios).toFixed(2), spread(ratios), row.spans.toFixed(0), (row.bytes / 1000).toFixed(1)];
    console.log(`| ${[...cells, ...traced.map((cell) => (row.variant ? cell : ''))].join(' | ')} |`);
  }
}

console.log(
  `Node ${process.version}, ${cpus().length} × ${cpus()[0].model}. Ratio: (row − floor) / (fastest peer − floor).`,
);
for (const workload of chosen)
  print(`${workload.framework}, ${workload.size}`, await measure(workload), workload.peers);
sink.stop();
