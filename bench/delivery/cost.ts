// Process CPU for encoding, spooling and sending: the same loop with and without the exporter, median of five rounds.
import { setImmediate } from 'node:timers/promises';
import { makeSpan } from '../../test/tracer/export/spans.js';
import { openDelivery, smallAttributes, startSink } from './support.js';

/** A megabyte of text, joined piece by piece as a message history is. */
function history(piece) {
  let text = '';
  while (text.length < 1e6) text += piece;
  return { text };
}

const ascii = JSON.stringify({ content: 'word '.repeat(400) });
const wide = JSON.stringify({ content: `${'word '.repeat(399)}it’s ` });
const tool = (index) =>
  Object.assign(smallAttributes(index), {
    'spanledger.kind': 'tool',
    'spanledger.event_types': ['tool.call'],
    'spanledger.cost_usd': undefined,
    'spanledger.tool.group': 'billing',
  });
const workloads = [
  { name: 'a span with 15 attributes', count: 50_000, perTurn: 70, attributes: tool },
  { name: 'a call with 15 attributes', count: 50_000, perTurn: 70, attributes: smallAttributes },
  { name: 'a megabyte of ASCII', count: 200, perTurn: 1, attributes: () => history(ascii) },
  { name: 'a megabyte with some other letters', count: 200, perTurn: 1, attributes: () => history(wide) },
];

async function cpuMicros({ count, perTurn, attributes }, delivery) {
  const start = process.cpuUsage();
  for (let index = 1; index <= count; index++) {
    delivery.add(makeSpan({ attributes: attributes(index) }));
    if (index % perTurn === 0) await setImmediate();
  }
  await delivery.flush(60_000);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / count;
}

async function main() {
  for (const workload of workloads) {
    const sink = await startSink();
    const delivery = openDelivery(sink.url);
    const rounds = [];
    for (let round = 0; round < 5; round++) {
      rounds.push((await cpuMicros(workload, delivery)) - (await cpuMicros(workload, { add() {}, flush() {} })));
    }
    await delivery.shutdown(1000);
    await sink.stop(5 * workload.count);
    const [least, , median, , most] = rounds.sort((a, b) => a - b).map((micros) => micros.toFixed(1));
    console.log(`CPU for ${workload.name}: ${median} µs (${least} to ${most})`);
  }
}

void main();
