// A month of a service's traffic: sample spans with new ids, times, tenants, users, hashes and numbers.
import { randomFillSync } from 'node:crypto';
import { recordSamples, seededRandom } from './samples.mjs';

export const FIRST_DAY = Date.parse('2026-09-01');
const DAYS = 30;
const DAY_MILLIS = 86_400_000;
const TENANTS = 1000;
const SPANS_A_REQUEST = 500;
const RUNS_AT_ONCE = 100;
const CALLS_A_RANGE = 50;
const START_RECORD_MILLIS = 1000;

const pool = Buffer.alloc(2 ** 16);
let used = pool.length;
function hex(bytes) {
  if (used + bytes > pool.length) [used] = [0, randomFillSync(pool)];
  used += bytes;
  return pool.toString('hex', used - bytes, used);
}

const scoreSample = (name, like) => ({
  ...like,
  name: `evaluate ${name}`,
  attributes: {
    'spanledger.kind': 'evaluation',
    'spanledger.event_types': ['evaluation.result'],
    'gen_ai.evaluation.name': name,
    'spanledger.evaluation.node_key': 'answer',
  },
});

/** Yields requests, each a list of `{ sample, own attributes, ids, times }`, and adds up the bill in `expected`. */
export async function* requests(spanCount, expected) {
  const random = seededRandom(1);
  const below = (count) => Math.floor(random() * count);
  const pick = (list) => list[below(list.length)];
  const samples = await recordSamples(random);
  const like = { resource: samples.run[0].resource, instrumentationScope: samples.run[0].instrumentationScope };
  const scores = ['tone', 'accuracy', 'safety'].map((name) => scoreSample(name, like));
  const query = { ...like, name: 'SELECT orders', attributes: { 'db.system.name': 'postgresql' } };
  const sequences = new Map();
  const ready = [];
  let sent = 0;

  function* run() {
    // A few tenants make most of the traffic. Each has two agents and three models.
    const tenant = Math.floor(TENANTS * random() ** 3);
    const org = `tenant-${tenant}`;
    const shared = {
      'spanledger.org_id': org,
      'gen_ai.agent.name': `agent-${(tenant + below(2)) % 20}`,
      'gen_ai.conversation.id': hex(8),
      'spanledger.label.user': `user-${tenant}-${below(200)}`,
      'spanledger.label.feature': pick(['chat', 'search', 'summary']),
    };
    const [traceId, rootId] = [hex(16), hex(8)];
    const began = FIRST_DAY + (sent / spanCount) * (DAYS * DAY_MILLIS - 600_000);
    let now = began;
    let isAnnounced = false;
    function step(sample, own, millis) {
      const start = now;
      now += millis * 20 ** random();
      return { sample, own, traceId, spanId: hex(8), parentId: rootId, start, end: now };
    }
    const models = samples.model[(tenant + below(3)) % samples.model.length];
    for (let turns = 1 + below(7); turns > 0; turns--) {
      yield step(pick(models), { ...shared, 'gen_ai.response.id': `resp_${hex(12)}` }, 300);
      if (!isAnnounced && now - began > START_RECORD_MILLIS) {
        isAnnounced = true;
        yield {
          sample: samples.run_start[0],
          own: shared,
          traceId,
          spanId: hex(8),
          parentId: rootId,
          start: began,
          end: began,
        };
      }
      if (turns > 1) yield step(pick(samples.tool), { ...shared, 'gen_ai.tool.call.id': `call_${hex(8)}` }, 20);
      if (random() < 0.3) yield step(query, {}, 1);
    }
    if (random() < 0.3) {
      yield step(samples.handoff[0], { ...shared, 'spanledger.handoff.context_hash': `sha256:${hex(32)}` }, 0);
      yield step(samples.agent[0], { ...shared, 'gen_ai.agent.name': 'specialist' }, 100);
    }
    const own = { ...shared, 'spanledger.run_status': random() < 0.03 ? 'failed' : 'succeeded' };
    yield { sample: samples.run[0], own, traceId, spanId: rootId, start: began, end: now };
    if (random() < 0.2) yield step(pick(scores), { ...shared, 'gen_ai.evaluation.score.value': below(101) / 100 }, 50);
  }

  function closeRange(org, sequence) {
    const { writer, first, last, start, end } = sequence;
    if (last < first) return;
    const numbers = { 'spanledger.call.writer': writer, 'spanledger.call.first': first, 'spanledger.call.last': last };
    const own = { 'spanledger.org_id': org, ...numbers };
    ready.push({ sample: samples.call_range[0], own, traceId: hex(16), spanId: hex(8), start, end });
    Object.assign(sequence, { first: last + 1, start: Infinity, end: 0 });
  }

  function number({ sample, own, end }) {
    const org = own['spanledger.org_id'];
    const day = Math.floor(end / DAY_MILLIS);
    let sequence = sequences.get(org);
    if (sequence && (sequence.day !== day || sequence.last - sequence.first >= CALLS_A_RANGE))
      closeRange(org, sequence);
    if (sequence?.day !== day) sequence = { writer: hex(8), day, first: 1, last: 0, start: Infinity, end: 0 };
    sequences.set(
      org,
      Object.assign(sequence, { start: Math.min(sequence.start, end), end: Math.max(sequence.end, end) }),
    );
    Object.assign(own, { 'spanledger.call.writer': sequence.writer, 'spanledger.call.number': ++sequence.last });
    expected.calls++;
    expected.picodollars += BigInt(Math.round((sample.attributes['spanledger.cost_usd'] ?? 0) * 1e12));
  }

  const open = Array.from({ length: RUNS_AT_ONCE }, run);
  while (open.length > 0) {
    const slot = below(open.length);
    const { value: span } = open[slot].next();
    if (span?.own['gen_ai.response.id']) number(span);
    if (span) ready.push(span);
    else open.splice(slot, 1, ...(sent + ready.length < spanCount ? [run()] : []));
    if (ready.length < SPANS_A_REQUEST && open.length > 0) continue;
    sent += ready.length;
    expected.spans = sent;
    yield ready.splice(0);
  }
}
