// Run `npm run build`, then `node --expose-gc bench/ag-ui/run.mjs`. Times are medians of process CPU over interleaved rounds.
import { createHash } from 'node:crypto';
import { cpus } from 'node:os';
import { setImmediate as turn } from 'node:timers/promises';
import { HttpAgent } from '@ag-ui/client';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { AgentRuntime } from '../../dist/esm/ag-ui.js';
import { AgentEventProcessor, hashContext } from '../../dist/esm/index.js';

if (!globalThis.gc) throw new Error('Start node with --expose-gc');

function runtimeWith(captureContent, observers = {}) {
  const processor = new AgentEventProcessor({ orgId: 'bench', exporter: false, captureContent });
  const tracerProvider = new NodeTracerProvider({ spanProcessors: [processor] });
  return { processor, runtime: new AgentRuntime({ tracerProvider, ...observers }) };
}

/** Microseconds for each of the `count` things that a call of a contender does. */
async function measure(contenders, count, rounds = 9) {
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = -2; round < rounds; round++) {
    for (const [name, work] of Object.entries(contenders)) {
      const start = process.cpuUsage();
      await work();
      const { user, system } = process.cpuUsage(start);
      if (round >= 0) samples[name].push((user + system) / count);
    }
  }
  const median = (times) => Number(times.sort((a, b) => a - b)[rounds >> 1].toFixed(2));
  return Object.fromEntries(Object.entries(samples).map(([name, times]) => [name, median(times)]));
}

function agentAnswering(threadId, events) {
  const ids = { threadId, runId: 'r' };
  const all = [{ type: 'RUN_STARTED', ...ids }, ...events, { type: 'RUN_FINISHED', ...ids }];
  const body = all.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
  const fetch = async () => new Response(body, { headers: { 'content-type': 'text/event-stream' } });
  return new HttpAgent({ url: 'http://127.0.0.1/unused', threadId, fetch });
}

async function textDeltas() {
  const count = 10_000;
  const deltas = Array(count).fill({ type: 'TEXT_MESSAGE_CONTENT', messageId: 'm', delta: 'word ' });
  const events = [
    { type: 'TEXT_MESSAGE_START', messageId: 'm' },
    ...deltas,
    { type: 'TEXT_MESSAGE_END', messageId: 'm' },
  ];
  let observed = 0;
  const contender = (runtime) => {
    const agent = agentAnswering('t', events);
    runtime?.attach(agent);
    return () => {
      agent.setMessages([]);
      return agent.runAgent();
    };
  };
  const observing = (content) => contender(runtimeWith(content, { eventObserver: () => observed++ }).runtime);
  const times = await measure({ untraced: contender(), off: observing(false), on: observing(true) }, count, 15);
  if (observed !== 2 * 17 * (count + 4)) throw new Error(`Only ${observed} events were observed`);
  const added = (time) => Number((time - times.untraced).toFixed(2));
  console.log('One text delta, µs');
  console.table([
    { untraced: times.untraced, 'added, content off': added(times.off), 'added, content on': added(times.on) },
  ]);
}

const row = (id) => ({ id, title: `Row ${id} of the table`.padEnd(52, '.'), done: false, tags: ['a', 'b'] });
const EDITS = {
  'top field': (state, n) => ({ ...state, counter: n }),
  'one row': (state, n) => {
    const rows = [...state.rows];
    const at = (n * 7919) % rows.length;
    rows[at] = { ...rows[at], id: -n };
    return { ...state, rows };
  },
};

async function commits() {
  const table = [];
  for (const bytes of [1e3, 1e5, 1e6]) {
    const state = { counter: 0, rows: Array.from({ length: Math.round(bytes / 105) }, (_, id) => row(id)) };
    const buffer = Buffer.from(JSON.stringify(state));
    const count = Math.min(3000, 3e7 / bytes);
    const repeat =
      (work, times = count) =>
      () => {
        for (let index = 0; index < times; index++) work();
      };
    const committing = (content, edit) => {
      const { processor, runtime } = runtimeWith(content);
      const bus = runtime.bus({ threadId: 't' });
      // In two steps, since one patch of a megabyte would be shortened.
      bus.setAgentState({ ...state, rows: state.rows.slice(0, state.rows.length / 2) });
      bus.setAgentState(state);
      let n = 0;
      const work = repeat(() => bus.update((current) => edit(current, ++n)));
      return () => {
        work();
        if (processor.stats().spans !== n + 2) throw new Error('A commit was not recorded');
      };
    };
    const contenders = { sha256: repeat(() => createHash('sha256').update(buffer).digest('hex')) };
    for (const [name, edit] of Object.entries(EDITS)) {
      contenders[name] = committing(false, edit);
      contenders[`${name}, content on`] = committing(true, edit);
    }
    const plain = await measure({ hashContext: repeat(() => hashContext(state), count / 10) }, count / 10, 3);
    table.push({ bytes: buffer.length, ...plain, ...(await measure(contenders, count)) });
  }
  console.log('One commit of one field, with its span, µs');
  console.table(table);
}

async function threads() {
  const { runtime } = runtimeWith(true);
  const heap = {};
  for (let opened = 1; opened <= 12_000; opened++) {
    const key = { threadId: `thread-${opened}` };
    const agent = agentAnswering(key.threadId, [{ type: 'STATE_DELTA', delta: [{ op: 'add', path: '/n', value: 1 }] }]);
    runtime.attach(agent);
    runtime.seedThreadState(key, { rows: Array.from({ length: 10 }, (_, id) => row(id)) });
    await agent.runAgent();
    runtime.closeThread(key);
    if (opened % 2000 > 0) continue;
    for (let pass = 0; pass < 3; pass++) await turn(globalThis.gc());
    heap[opened] = Number((process.memoryUsage().heapUsed / 1e6).toFixed(2));
  }
  console.log('Heap after this many threads were opened, run and closed, MB');
  console.table([heap]);
}

console.log(`Node ${process.version}, ${cpus()[0].model}, ${cpus().length} cores`);
await textDeltas();
await commits();
await threads();
