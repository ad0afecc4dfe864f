import { AsyncLocalStorage } from 'node:async_hooks';
import { EventEmitter } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import DataLoader from 'dataloader';
import PQueue from 'p-queue';
import { expect, test } from 'vitest';
import { createRecorder, withLabels, withOrg } from '../../../src/index.js';
import { startTracing } from '../../support/tracing.js';

const recorder = createRecorder({ framework: 'loop' });
const TENANTS = ['a', 'b', 'c'];

/** Each makes a `submit(job)` that all tenants share, and that runs the job in the context of whoever came first. */
const SHARED = {
  'p-queue': () => {
    const queue = new PQueue({ concurrency: 1 });
    return (job) => queue.add(job);
  },
  DataLoader: () => {
    const loader = new DataLoader((jobs) => Promise.all(jobs.map((job) => job())));
    return (job) => loader.load(job);
  },
  'an emitter': () => {
    const emitter = new EventEmitter().setMaxListeners(0);
    return (job) => {
      if (emitter.listenerCount('ready') === 0) setImmediate(() => emitter.emit('ready'));
      return new Promise((resolve) => emitter.once('ready', () => resolve(job())));
    };
  },
  'a lazily started worker': () => {
    const jobs = [];
    let worker = null;
    const work = async () => {
      await nextTurn();
      for (const job of jobs) await job();
    };
    return (job) => {
      jobs.push(job);
      worker ??= work();
      return worker;
    };
  },
};

const jobOf = (orgId) => async () => {
  await nextTurn();
  recorder.modelCall({ model: 'gpt-4o', input: `of ${orgId}`, usage: { inputTokens: 1, outputTokens: 1 } });
};
const fiveTimes = (make) => Array.from({ length: 5 }, make);

async function callsOf(tracing) {
  const calls = (await tracing.exported()).filter(({ attributes }) => attributes['spanledger.kind'] === 'model');
  return calls
    .map(({ attributes }) => [
      attributes['spanledger.org_id'],
      attributes['user.id'],
      /of \w/.exec(attributes['gen_ai.input.messages'])[0],
    ])
    .sort();
}

test.each(Object.keys(SHARED))('a bound job keeps its tenant, labels and run through %s', async (kind) => {
  const tracing = startTracing({ multiTenant: true, captureContent: true });
  const submit = SHARED[kind]();
  const request = (orgId) =>
    recorder.agent({ name: orgId }, () => Promise.all(fiveTimes(() => submit(AsyncLocalStorage.bind(jobOf(orgId))))));
  await Promise.all(TENANTS.map((id) => withOrg(id, () => withLabels({ user: `user-${id}` }, () => request(id)))));
  expect(await callsOf(tracing)).toEqual(TENANTS.flatMap((id) => fiveTimes(() => [id, `user-${id}`, `of ${id}`])));
  expect(tracing.events.filter((event) => event.agent_name !== event.org_id)).toEqual([]);
});

test.each(Object.keys(SHARED))('a job that names its own tenant is billed to it through %s', async (kind) => {
  const tracing = startTracing({ multiTenant: true, captureContent: true });
  const submit = SHARED[kind]();
  const request = (id) => fiveTimes(() => submit(() => withOrg(id, jobOf(id))));
  const firstUser = (id) => ({ user: id === 'a' ? 'user-a' : undefined });
  await Promise.all(TENANTS.flatMap((id) => withOrg(id, () => withLabels(firstUser(id), () => request(id)))));
  expect(await callsOf(tracing)).toEqual(
    TENANTS.flatMap((id) => fiveTimes(() => [id, firstUser(id).user, `of ${id}`])),
  );
});

test('withOrg(id, next) covers work that goes on after it has returned', async () => {
  const { events } = startTracing({ multiTenant: true });
  let background = null;
  await withOrg('a', async () => {
    background = jobOf('a')();
  });
  await background;
  expect(events.map((event) => event.org_id)).toEqual(['a', 'a']);
});
