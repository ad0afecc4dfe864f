// Ways to lose spans, played on real processes. The tests and the loss table both run them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildSync } from 'esbuild';
import { startReceiver } from '../../support/receiver.js';

export function bundleApp(folder, entryPoint = 'test/tracer/export/app.ts') {
  const outfile = join(folder, 'app.cjs');
  buildSync({ entryPoints: [entryPoint], outfile, bundle: true, platform: 'node', logLevel: 'error' });
  return outfile;
}

/** Not the records of call numbers, nor spans that are there to fill the spool. */
const isCounted = (name) => /-\d+$/.test(name) && !name.startsWith('noise');

/** One receiver, one private home for the default spool, and any number of processes. */
export async function openStage({ app, pipeline = 'spanledger', patienceMillis = 60_000 }) {
  const home = mkdtempSync(join(tmpdir(), 'spanledger-test-'));
  const children = [];
  const arrived = new Set();
  function respond(attempt) {
    const reply = stage.respond(attempt);
    if ((reply ?? 200) === 200) for (const { name } of attempt.spans) if (isCounted(name)) arrived.add(name);
    return reply;
  }
  const hooks = { respond, interrupt: () => stage.interruptions.shift() };
  let receiver = await startReceiver(hooks);

  const stage = {
    home,
    made: 0,
    interruptions: [],
    respond: (_attempt) => undefined,
    arrived: () => arrived.size,
    url: receiver.url,
    async attempted() {
      while (receiver.attempts.length === 0) await sleep(50);
    },
    stopReceiver: () => receiver.close(),
    async restartReceiver() {
      receiver = await startReceiver({ ...hooks, port: receiver.port });
    },
    start(options, environment = {}) {
      if (options.prefix !== 'noise') stage.made += options.worker?.count ?? options.count ?? 0;
      const env = {
        XDG_STATE_HOME: home,
        TMPDIR: home,
        OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: receiver.url,
        ...environment,
      };
      const child = spawn(process.execPath, [app, JSON.stringify({ pipeline, ending: 'when-told', ...options })], {
        env,
      });
      const started = { child, stderr: '', ready: once(child.stdout, 'data'), exited: once(child, 'close') };
      child.stderr.on('data', (text) => {
        started.stderr += text;
      });
      children.push(started);
      return started;
    },
    /** Gives the spans time to arrive unaided, and then shuts the running processes down properly. */
    async finish() {
      const deadline = Date.now() + patienceMillis;
      while (stage.arrived() < stage.made && Date.now() < deadline) await sleep(100);
      for (const { child } of children) child.stdin.end();
      await Promise.all(children.map(({ exited }) => exited));
      return { made: stage.made, arrived: stage.arrived() };
    },
    async close() {
      for (const { child } of children) child.kill('SIGKILL');
      await Promise.all([receiver.close(), ...children.map(({ exited }) => exited)]);
      rmSync(home, { recursive: true, force: true });
    },
  };
  return stage;
}

const firstAnswer = (reply) => (stage) => {
  stage.respond = ({ index }) => (index === 0 ? reply : 200);
  stage.start({ count: 100 });
};

const killedBy = (signal) => async (stage) => {
  stage.respond = () => 503;
  const { child, ready, exited } = stage.start({ count: 100 });
  await ready;
  child.kill(signal);
  await exited;
  stage.respond = () => 200;
  stage.start({});
};

const answersFor = (seconds, reply) => async (stage) => {
  stage.respond = () => reply;
  await stage.start({ count: 2000 }).ready;
  await stage.attempted();
  await sleep(seconds * 1000);
  stage.respond = () => 200;
};

export const withKey = (key) => ({ OTEL_EXPORTER_OTLP_HEADERS: `authorization=${key}` });

export const scenarios = ({ outageSeconds, retryAfterSeconds }) => ({
  'A burst of 20,000': (stage) => stage.start({ count: 20_000 }),

  [`The receiver is down for ${outageSeconds} s`]: async (stage) => {
    await stage.stopReceiver();
    await stage.start({ count: 100 }).ready;
    await sleep(outageSeconds * 1000);
    await stage.restartReceiver();
  },

  'One 500': firstAnswer(500),

  [`One 429 with Retry-After: ${retryAfterSeconds}`]: firstAnswer({
    status: 429,
    headers: { 'retry-after': String(retryAfterSeconds) },
  }),

  '413 above 256 KiB': (stage) => {
    stage.respond = ({ body }) => (body.length > 256 * 1024 ? 413 : 200);
    stage.start({ count: 600, textBytes: 2000 });
  },

  'One request is accepted and never answered': firstAnswer('hang'),

  'One connection is reset mid-request': (stage) => {
    stage.interruptions.push('reset');
    stage.start({ count: 100, textBytes: 5000 });
  },

  'process.exit(), then a restart': async (stage) => {
    await stage.start({ count: 100, ending: 'process.exit' }).exited;
    stage.start({});
  },

  'SIGTERM during 503s, then a restart': killedBy('SIGTERM'),

  'SIGKILL during 503s, then a restart': killedBy('SIGKILL'),

  'Four processes, one killed during 503s': async (stage) => {
    stage.respond = () => 503;
    const four = ['a', 'b', 'c', 'd'].map((prefix) => stage.start({ prefix, count: 500 }));
    await Promise.all(four.map(({ ready }) => ready));
    four[0].child.kill('SIGKILL');
    await four[0].exited;
    stage.respond = () => 200;
  },

  [`A gateway answers 400 to everything for ${outageSeconds} s`]: answersFor(outageSeconds, 400),

  [`A sign-in page answers 200 for ${outageSeconds} s`]: answersFor(outageSeconds, {
    headers: { 'content-type': 'text/html' },
    body: '<html><title>Sign in</title></html>',
  }),

  '401, then a restart with the new key': async (stage) => {
    stage.respond = ({ headers }) => (headers.authorization === 'new' ? 200 : 401);
    await stage.start({ count: 1000, ending: 'natural' }, withKey('old')).exited;
    stage.start({ prefix: 'later', count: 10 }, withKey('new'));
  },

  '`shutdown()`, with the receiver back in a second': async (stage) => {
    await stage.stopReceiver();
    const { ready, exited } = stage.start({ count: 100, ending: 'shutdown' });
    await ready;
    await sleep(1000);
    await stage.restartReceiver();
    await exited;
  },

  'Calls, then 20 MB of prompts in a 4 MB spool': async (stage) => {
    const small = { calls: true, maxSpoolBytes: 4e6, ending: 'process.exit' };
    await stage.stopReceiver();
    await stage.start({ ...small, count: 1000 }).exited;
    await stage.start({ ...small, prefix: 'prompted', count: 1000, textBytes: 20_000 }).exited;
    await stage.restartReceiver();
    stage.start({});
  },

  'Calls, then another service fills the spool': async (stage) => {
    const small = { maxSpoolBytes: 4e6, ending: 'process.exit' };
    await stage.stopReceiver();
    await stage.start({ ...small, service: 'agent', calls: true, count: 1000 }).exited;
    await stage.start({ ...small, service: 'database', prefix: 'noise', count: 500, textBytes: 20_000 }).exited;
    await stage.restartReceiver();
    stage.start({ service: 'agent' });
  },

  'SIGTERM just after calls end, then a restart': async (stage) => {
    await stage.start({ calls: true, count: 1000, ending: 'SIGTERM' }).exited;
    stage.start({});
  },

  'SIGKILL in a busy loop after calls, then a restart': async (stage) => {
    const { child, ready, exited } = stage.start({ calls: true, count: 100, ending: 'busy' });
    await ready;
    child.kill('SIGKILL');
    await exited;
    stage.start({});
  },

  '`worker.terminate()` after calls': (stage) => stage.start({ worker: { calls: true, count: 100 } }),
});
