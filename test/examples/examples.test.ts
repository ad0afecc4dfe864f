import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { appEnvironment, eventsOf } from '../support/app-environment.js';
import { startReceiver } from '../support/receiver.js';

const node = (args, env) => promisify(execFile)(process.execPath, args, { env });
const verdict = { text: '{"reasoning":"It answers.","score":0.75}' };
const tenantsOf = (events, type) => events.filter((event) => event.event_type === type).map((event) => event.org_id);

test('the demo prints timelines, scores and the cost of each tenant, without a warning', async () => {
  const { stdout, stderr } = await node(['examples/demo/main.mjs'], { PATH: process.env.PATH });
  expect(stderr).not.toMatch(/spanledger/i);
  for (const line of [
    /agent\.handoff +Triage +to Billing, context sha256:/,
    /tool\.call +Billing +refund_charge/,
    /policy\.violation .* no_card_numbers/,
    /evaluation\.result +Billing +helpful: 0\.8/,
    /evaluation\.result +rebooking +helpful: 0\.95/,
    /model\.invoke .* aws_bedrock/,
    /model\.invoke +openai gpt-5-mini.*\n.*cost\.record +1840 tokens, \$0\.000300/,
    /agent\.state\.change/,
    /spanledger report[\s\S]*acme .*0\.\d+[\s\S]*globex .*0\.\d+/,
    /Markup of 20%[\s\S]*The statement for "acme".* verifies[\s\S]*not as it was sealed[\s\S]*does NOT verify/,
  ]) {
    expect(stdout).toMatch(line);
  }
});

test('--base-url puts the support desk and the judge on that endpoint', async () => {
  const { env } = await appEnvironment((request) =>
    request.response_format?.type === 'json_schema' ? verdict : { text: 'From the endpoint' },
  );
  const { stdout } = await node(
    ['examples/demo/main.mjs', '--base-url', env.OPENAI_BASE_URL, '--model', 'own-model'],
    env,
  );
  expect(stdout).toMatch(/own-model[\s\S]*From the endpoint[\s\S]*helpful: 0\.75/);
});

async function startService(settings) {
  const { env, receiver: backend } = await appEnvironment(() => sleep(200, { text: 'Hello' }));
  const ledger = await startReceiver();
  onTestFinished(() => ledger.close());
  const service = spawn(process.execPath, ['examples/service/server.mjs'], {
    env: { ...env, PORT: '0', LEDGER_URL: ledger.url, TENANTS_BY_TOKEN: '{"t1":"acme","t2":"globex"}', ...settings },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void service.kill('SIGKILL'));
  const url = String(await once(service.stdout, 'data')).trim();
  const post = (token) => fetch(url, { method: 'POST', body: 'Hi', headers: { authorization: `Bearer ${token}` } });
  return { service, ledger, backend, post };
}

test('the service refuses a tenant who has reached the monthly cap, and serves the others', async () => {
  // One call is 100 tokens at $0.15 a million and 10 at $0.60.
  const { post } = await startService({ MONTHLY_USD: '0.000021' });
  const statuses = [];
  for (const token of ['t1', 't1', 't2']) statuses.push((await post(token)).status);
  expect(statuses).toEqual([200, 402, 200]);
});

test('the service bills each tenant through its shared queue, and its existing backend still gets every span', async () => {
  const { service, ledger, backend, post } = await startService({ CONCURRENCY: '1' });
  const ask = async (token) => (await post(token)).text();
  expect(await Promise.all(['t1', 't2', 'unknown'].map(ask))).toEqual(['Hello', 'Hello', '']);
  service.kill();
  await once(service, 'exit');
  expect(tenantsOf(eventsOf(ledger), 'cost.record').sort()).toEqual(['acme', 'globex']);
  const names = (receiver) =>
    receiver
      .spans()
      .map(({ name }) => name)
      .filter((name) => name !== 'call_range' && name !== 'run_start')
      .sort();
  expect(names(backend)).toEqual([...names(ledger), 'POST /', 'POST /'].sort());
});

test('a serverless handler delivers spans and slow scores, when frozen between calls and when it exits', async () => {
  const { env, events } = await appEnvironment((request) =>
    request.response_format ? sleep(300, verdict) : { text: 'Hello' },
  );
  const host = `
    const { handler } = await import('./examples/serverless/handler.mjs');
    process.on('message', async (orgId) => {
      process.send(await handler({ orgId, question: 'Hi' }));
      if (orgId === 'globex') process.kill(process.pid, 'SIGKILL');
    });
    process.send('ready');`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', host], {
    env,
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child, 'message');
  child.send('acme');
  await once(child, 'message');
  child.kill('SIGSTOP');
  expect(tenantsOf(events(), 'evaluation.result')).toEqual(['acme']);
  await sleep(200);
  child.kill('SIGCONT');
  child.send('globex');
  await once(child, 'exit');
  expect(tenantsOf(events(), 'evaluation.result')).toEqual(['acme', 'globex']);
  expect(tenantsOf(events(), 'cost.record')).toEqual(['acme', 'acme', 'globex', 'globex']);
});
