import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Gate } from '../../../src/server/access/gate.js';
import { Reader } from '../../../src/server/access/reader.js';
import { createPage } from '../../../src/server/page.js';
import { createRoutes } from '../../../src/server/routes.js';
import { cli, cliJson, parseLines } from '../../cli/helpers.js';
import { hex, modelSpan, runSpan, scoreSpan, span } from '../support.js';
import { bearer, serveTeam, tokenOf } from './support.js';

const ORG = 'spanledger.org_id';
const LIVE = '/api/live';
/** Its key and time are each server's own. */
const SEALS = '/api/seals';
const HASH = `sha256:${'0'.repeat(64)}`;

/** Every route that the server has, but for the page's own files. */
function routesOf({ store }) {
  const open = new Set(createPage().routes.map(({ path }) => path));
  const { routes } = createRoutes({ ownNames: [], store, gate: new Gate(undefined) });
  return routes.filter(({ path }) => !open.has(path) && path !== '/*');
}

/** A bit of everything, under the same ids for every tenant. Each name holds the tenant's. */
function workOf(org, trace) {
  const own = { trace, [ORG]: org, agent: `${org}-agent`, 'spanledger.label.user': `${org}-user` };
  const thread = { 'spanledger.framework': 'ag_ui', 'gen_ai.conversation.id': 'thread' };
  const call = (id, number) =>
    modelSpan({
      ...own,
      id,
      parent: 1,
      model: `${org}-model`,
      usd: org === 'acme' ? 1 : 7,
      'gen_ai.response.id': `response-${id}`,
      'spanledger.call.writer': `writer-${trace}`,
      'spanledger.call.number': number,
    });
  const state = { 'spanledger.state.before_hash': HASH, 'spanledger.state.after_hash': HASH };
  return [
    runSpan({ ...own, ...thread, id: 1, 'spanledger.label.version': `v${trace}`, 'spanledger.input': `"${org} asks"` }),
    call(2, 1),
    call(3, org === 'acme' ? 3 : 2),
    span({ trace, id: 4, parent: 1, name: `${org}-query` }),
    span({ ...own, ...thread, ...state, kind: 'state', id: 5, parent: 1, 'spanledger.state.tag': org }),
    span({ ...own, kind: 'tool', id: 6, parent: 1, 'gen_ai.tool.name': `${org}-tool` }),
    scoreSpan({ ...own, id: 7, parent: 1, judge: `${org}-judge`, score: 1 }),
  ];
}

const idsOf = (trace, id) => ({ traceId: hex(trace, 32), spanId: hex(id) });
const QUERIES = [
  {},
  { q: 'zeta' },
  { of: 'label.user', key: 'user', by: 'org' },
  ...['org', 'model', 'judge'].map((of) => ({ of })),
  { model: 'zeta-model' },
  ...['v2', 'v4'].map((b) => ({ key: 'version', a: 'v1', b })),
  ...['acme', 'zeta'].map((org) => ({ org, thread: 'thread', conversation: 'thread', entry: hex(5) })),
  ...[idsOf(1, 1), idsOf(1, 4), idsOf(1, 8), idsOf(2, 4), idsOf(3, 2), idsOf(4, 1)],
];

async function answersOf(server, name) {
  const answers = {};
  for (const { method, path } of routesOf(server)) {
    if (method !== 'GET' || path === LIVE || path === SEALS) continue;
    for (const query of QUERIES) {
      const response = await server.ask(name, path, query);
      answers[`${path} ${JSON.stringify(query)}`] = [response.status, await response.text()];
    }
  }
  return answers;
}

test('every route needs a token with its right', async () => {
  const server = await serveTeam();
  const routes = [...routesOf(server), { method: 'GET', path: '/api/added-later' }];
  expect(routes.length).toBeGreaterThan(15);
  for (const { method, path } of routes) {
    const sends = path.startsWith('/v1/');
    const statusOf = async (headers, query = '') =>
      (await server.send(undefined, headers, { method: sends ? 'POST' : method, path: path + query })).status;
    const statuses = [
      await statusOf({}),
      await statusOf(bearer('unknown')),
      await statusOf({}, `?token=${tokenOf('admin')}`),
      await statusOf(bearer(sends ? 'reader' : 'sender')),
    ];
    expect([path, ...statuses]).toEqual([path, 401, 401, 401, 403]);
  }
  expect(server.warnings.join()).not.toContain('SECRET');
});

test("on every route, a tenant gets what it would if it were alone, whatever another's spans say", async () => {
  const [alone, shared] = [await serveTeam(), await serveTeam()];
  // Another tenant's ids, sent before and after the real ones, and as parents, children and late ends.
  const reused = (trace) => [
    ...workOf('zeta', trace),
    modelSpan({ trace, id: 8, parent: 2, [ORG]: 'zeta', usd: 7, 'gen_ai.response.id': 'response-2' }),
    span({ trace, id: 9, parent: 1, name: 'zeta-plain' }),
    span({ trace, id: 10, parent: 1, kind: 'step', [ORG]: undefined, 'spanledger.late_end_of': hex(1) }),
  ];
  const statuses = [(await shared.post('zeta', [...reused(1), ...reused(2)])).status];
  for (const server of [alone, shared]) {
    await server.post('admin', workOf('acme', 1));
    await server.post('acme', [...workOf('acme', 2), ...workOf('acme', 3)]);
  }
  statuses.push((await shared.post('zeta', reused(3))).status, (await shared.post('admin', workOf('zeta', 4))).status);
  expect(statuses).toEqual([200, 200, 200]);

  const expected = await answersOf(alone, 'acme');
  expect(await answersOf(shared, 'acme')).toEqual(expected);
  // The comparison means something only for a route that has had something to show.
  const answered = Object.keys(expected).filter((key) => expected[key][0] === 200);
  const paths = (keys) => [...new Set(keys.map((key) => key.split(' ')[0]))];
  expect(paths(answered)).toEqual(paths(Object.keys(expected)));

  const { by } = await shared.get('admin', 'costs');
  const { missingCalls } = await shared.get('admin', 'costs/missing');
  expect(by.org).toMatchObject([{ name: 'acme', totals: { calls: 6 } }, { name: 'zeta' }]);
  expect(missingCalls).toEqual([{ org: 'acme', calls: 3 }]);

  for (const org of ['acme', 'zeta']) {
    expect((await shared.get('admin', 'run', { ...idsOf(2, 1), org })).run.org).toBe(org);
  }

  // The commands work from the record alone.
  const costsOf = async ({ dataDir }) => (await cli(['events', dataDir, '--org', 'acme', '--type', 'cost.record'])).out;
  expect(parseLines(await costsOf(shared))).toHaveLength(6);
  const report = await cliJson(['report', ...shared.files(), '--org', 'acme']);
  expect(report.totals).toMatchObject([{ calls: 6 }]);
}, 120_000);

test("a query that forgets the tenant still sees only that tenant's rows", async () => {
  const server = await serveTeam();
  await server.post('admin', [...workOf('acme', 1), ...workOf('zeta', 2)]);
  const orgsFor = (org) =>
    new Reader(server.store, org).answer(({ database }) =>
      database.one('SELECT list(DISTINCT org ORDER BY org) AS orgs FROM store.calls'),
    );
  expect(await orgsFor('acme')).toEqual({ orgs: ['acme'] });
  const failing = new Reader(server.store, 'acme').answer(({ database }) => database.one("SELECT error('zeta')"));
  await expect(failing).rejects.toThrow(/^The answer could not be read; the server's log says why$/);
  expect(await orgsFor(undefined)).toEqual({ orgs: ['acme', 'zeta'] });
});

test("a tenant's token writes only for that tenant", async () => {
  const server = await serveTeam({ orgDefault: 'zeta' });
  const unnamed = (id) => modelSpan({ trace: id, id, [ORG]: undefined });
  const refused = [
    await server.post('acme', [modelSpan({ id: 1 }), modelSpan({ id: 2, [ORG]: 'zeta' })]),
    await server.post('acme', [unnamed(1)], { [ORG]: 'zeta' }),
    await server.post('acme', [modelSpan({ id: 1, [ORG]: 7 })]),
  ];
  expect([refused.map(({ status }) => status), server.stored()]).toEqual([[403, 403, 403], '']);

  await server.post('admin', [runSpan({ trace: 1, id: 9, [ORG]: 'zeta' })]);
  await server.post('acme', [{ ...unnamed(1), parentSpanId: hex(9) }]);
  await server.post('acme', [unnamed(2)], { 'spanledger.sender_org_id': 'zeta', 'spanledger.default_org_id': 'zeta' });
  expect((await server.get('admin', 'costs')).by.org).toMatchObject([{ name: 'acme', totals: { calls: 2 } }]);
  expect(JSON.stringify(await server.get('acme', 'span', idsOf(1, 1)))).not.toContain('zeta');
});

test("a tenant's spans are one trace, whichever tokens sent them", async () => {
  const server = await serveTeam();
  const work = workOf('acme', 1);
  await server.post('admin', work.slice(0, 4));
  await server.post('acme', work.slice(2));
  expect((await server.get('acme', 'runs')).items).toMatchObject([{ spans: work.length, spend: { calls: 2 } }]);
});

test("live updates tell a tenant of its own spans, and not of another's", async () => {
  const server = await serveTeam();
  await server.post('acme', workOf('acme', 1));
  const heard = { acme: '', admin: '' };
  for (const name of Object.keys(heard)) {
    const { body } = await server.ask(name, LIVE);
    const write = (chunk) => {
      heard[name] += Buffer.from(chunk);
    };
    body.pipeTo(new WritableStream({ write })).catch(() => {});
  }
  await server.post('zeta', workOf('zeta', 1));
  await expect.poll(() => heard.admin, { timeout: 20_000 }).toContain('changed');
  await setTimeout(1000);
  expect(heard.acme).not.toContain('changed');
  await server.post('acme', workOf('acme', 2));
  await expect.poll(() => heard.acme, { timeout: 20_000 }).toContain('changed');
});

test('signing in gives a cookie that only reads, and is not the token', async () => {
  const server = await serveTeam();
  const session = (method, headers) => server.send(undefined, headers, { method, path: '/api/session' });
  const [setCookie] = (await session('PUT', bearer('acme'))).headers['set-cookie'];
  expect(setCookie).toMatch(/HttpOnly; SameSite=Strict/);
  expect(setCookie).not.toContain('SECRET');
  const cookie = setCookie.split(';')[0];
  expect(JSON.parse((await session('GET', { cookie })).body)).toEqual({ signedIn: true, org: 'acme' });
  expect((await server.send('{}', { cookie })).status).toBe(401);
  expect((await server.send('{}', { authorization: `Bearer ${cookie.split('=')[1]}` })).status).toBe(401);
  expect((await session('DELETE', { cookie })).headers['set-cookie'][0]).toContain('Max-Age=0');
  expect((await session('PUT', bearer('sender'))).headers['set-cookie']).toBeUndefined();
});
