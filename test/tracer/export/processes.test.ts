import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { beforeAll, test, vi } from 'vitest';
import { filesUnder } from './helpers.js';
import { bundleApp, openStage, scenarios, withKey } from './scenarios.js';

vi.setConfig({ testTimeout: 120_000, maxConcurrency: 4 });
let app: string;

beforeAll(() => {
  const folder = mkdtempSync(join(tmpdir(), 'spanledger-test-'));
  app = bundleApp(folder);
  return () => rmSync(folder, { recursive: true });
}, 60_000);

const staged = (name, play) =>
  test.concurrent(name, async ({ expect, onTestFinished }) => {
    const stage = await openStage({ app });
    onTestFinished(() => stage.close());
    await play(stage, expect);
  });

// The Retry-After is longer than the request timeout, which is where the stock exporter gives up.
for (const [name, play] of Object.entries(scenarios({ outageSeconds: 1, retryAfterSeconds: 11 }))) {
  staged(`every span arrives: ${name}`, async (stage, expect) => {
    await play(stage);
    const { made, arrived } = await stage.finish();
    expect(made).toBeGreaterThan(0);
    expect(arrived).toBe(made);
    expect(filesUnder(stage.home)).toEqual([]);
  });
}

staged('a script that just ends delivers its spans, quietly', async (stage, expect) => {
  const script = stage.start({ count: 100, ending: 'natural' });
  expect(await script.exited).toEqual([0, null]);
  expect(stage.arrived()).toBe(100);
  expect(script.stderr).toBe('');
});

// Without a subscriber, the recorder's spans wait in the processor's backlog.
for (const ending of ['natural', 'process.exit', 'in-exit-listener']) {
  staged(`recorded spans that nobody subscribes to all arrive: ${ending}`, async (stage, expect) => {
    await stage.start({ count: 70, recorded: true, ending }).exited;
    if (ending !== 'natural') await stage.start({ ending: 'natural' }).exited;
    expect(stage.arrived()).toBe(70);
  });
}

staged("subscribers hear of open runs before the application's own exit listener", async (stage, expect) => {
  const script = stage.start({ ending: 'with-a-run-open' });
  await script.exited;
  expect(script.stderr).toBe('agent.input,agent.output\n');
});

for (const trouble of ['absent', 'hang', 503]) {
  staged(
    `a script ends though the receiver is in trouble (${trouble}); the next one delivers`,
    async (stage, expect) => {
      stage.respond = () => trouble;
      if (trouble === 'absent') await stage.stopReceiver();
      // Without a request timeout, a process that waited for the receiver would never end.
      const script = stage.start({ count: 100, ending: 'natural' }, { OTEL_EXPORTER_OTLP_TIMEOUT: '0' });
      expect(await script.exited).toEqual([0, null]);
      stage.respond = () => 200;
      if (trouble === 'absent') await stage.restartReceiver();
      await stage.start({ ending: 'natural' }).exited;
      expect(stage.arrived()).toBe(100);
    },
  );
}

staged("spans that end in the application's own exit listener are spooled", async (stage, expect) => {
  await stage.start({ count: 10, ending: 'in-exit-listener' }).exited;
  stage.start({});
  expect(await stage.finish()).toEqual({ made: 10, arrived: 10 });
});

staged('the default spool is private, holds no key, and is never sent with another key', async (stage, expect) => {
  await stage.start({ count: 10, ending: 'process.exit' }, withKey('first-secret')).exited;
  const [file] = filesUnder(stage.home);
  expect(file + readFileSync(file, 'latin1')).not.toContain('first-secret');
  expect([statSync(file).mode & 0o777, statSync(dirname(file)).mode & 0o777]).toEqual([0o600, 0o700]);

  const other = stage.start({ ending: 'natural' }, withKey('second-secret'));
  await other.exited;
  expect(stage.arrived()).toBe(0);
  expect(other.stderr).toContain('10 spans wait for an exporter with another endpoint');
  expect(other.stderr).toContain(dirname(file));

  await stage.start({ ending: 'natural' }, withKey('first-secret')).exited;
  expect(stage.arrived()).toBe(10);
});

staged('a host that sets gRPC and zstd for all its services is told what is done instead', async (stage, expect) => {
  const host = { OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc', OTEL_EXPORTER_OTLP_COMPRESSION: 'zstd' };
  const script = stage.start({ count: 10, ending: 'natural' }, host);
  expect(await script.exited).toEqual([0, null]);
  expect(stage.arrived()).toBe(10);
  expect(script.stderr).toMatch(/asks for gRPC, but spans go over OTLP\/HTTP to http.*"zstd".*uses none/);
});

staged('HTTP_PROXY is used when Node uses it for http.get, and not otherwise', async (stage, expect) => {
  const proxied = [];
  const proxy = createServer((incoming, response) => {
    proxied.push(incoming.url);
    const { method, headers } = incoming;
    incoming.pipe(request(stage.url, { method, headers }, (reply) => reply.pipe(response.writeHead(reply.statusCode))));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const HTTP_PROXY = `http://127.0.0.1:${proxy.address().port}`;
  const on = { HTTP_PROXY, NODE_USE_ENV_PROXY: '1' };
  for (const [prefix, variables] of Object.entries({
    on,
    off: { HTTP_PROXY },
    not: { ...on, NO_PROXY: '127.0.0.1' },
  })) {
    await stage.start({ prefix, count: 10, ending: 'natural' }, variables).exited;
  }
  proxy.close();
  expect(stage.arrived()).toBe(30);
  expect(proxied).toEqual(process.allowedNodeEnvironmentFlags.has('--use-env-proxy') ? [stage.url] : []);
});
