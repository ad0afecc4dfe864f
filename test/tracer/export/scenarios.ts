// Ways to lose spans, played on real processes. The tests and the loss table both run them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildSync } from 'esbuild';
import { startReceiver } from '../../support/receiver.js';

export function bundleApp(folder) {
  const outfile = join(folder, 'app.cjs');
  buildSync({ entryPoints: ['test/tracer/export/app.ts'], outfile, bundle: true, platform: 'node', logLevel: 'error' });
  return outfile;
}

/** One receiver, one private home for the default spool, and any number of processes. */
export async function openStage({ app, pipeline = 'spanledger', patienceMillis = 60_000 }) {
  const home = mkdtempSync(join(tmpdir(), 'spanledger-test-'));
  const children = [];
  const hooks = { respond: (attempt) => stage.respond(attempt), interrupt: () => stage.interruptions.shift() };
  let receiver = await startReceiver(hooks);

  const stage = {
    home,
    made: 0,
    interruptions: [],
    respond: (_attempt) => undefined,
    arrived: () => new Set(receiver.spans().map((span) => span.name)).size,
    stopReceiver: () => receiver.close(),
    async restartReceiver() {
      receiver = await startReceiver({ ...hooks, port: receiver.port });
    },
    start(options, environment = {}) {
      stage.made += options.count ?? 0;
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
});
