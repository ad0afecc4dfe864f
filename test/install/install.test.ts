import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { appEnvironment } from '../support/app-environment.js';
import { codeBlocks, inEveryFormat, installConsumer, run, typeCheck } from './consumer.js';

const root = mkdtempSync(join(tmpdir(), 'spanledger-install-'));
const tarball = () =>
  join(
    root,
    readdirSync(root).find((name) => name.endsWith('.tgz')),
  );
const gitUrl = () => `git+${pathToFileURL(process.cwd())}`;
const SDK = {
  2: ['@opentelemetry/api@1.9', '@opentelemetry/sdk-node@0.223'],
  3: ['@opentelemetry/api@1.10', '@opentelemetry/sdk-node@0.302'],
};
const [quickStart] = codeBlocks('README.md');
const program = (imports, body) => `${imports}
import { NodeSDK } from '@opentelemetry/sdk-node';
import { AgentEventProcessor } from 'spanledger';
const processor = new AgentEventProcessor({ orgId: 'acme' });
new NodeSDK({ spanProcessors: [processor] }).start();
${body}
await processor.flush();`;
const manual = program(
  "import { createRecorder } from 'spanledger';\nimport { recordEvaluation } from 'spanledger/evals';",
  `createRecorder({ framework: 'loop' }).modelCall({ model: 'gpt-4o', usage: { inputTokens: 100, outputTokens: 10 } });
recordEvaluation({ traceId: 'a'.repeat(32), spanId: 'b'.repeat(16) }, { judgeKey: 'k', nodeKey: 'n', success: true, score: 1 });`,
);
let consumers = 0;

beforeAll(() => run('npm', ['pack', '--pack-destination', root]));
afterAll(() => rmSync(root, { recursive: true, force: true }));

async function install(node, packages) {
  const consumer = await installConsumer(join(root, `consumer-${consumers++}`), node, ['@types/node@20', ...packages]);
  expect(consumer.installLog).not.toMatch(/ERESOLVE|peer dep/i);
  await consumer.inside('npm', ['ls', '--all']);
  return consumer;
}

/** Runs the program in each format, and returns the event types that arrived, which must be the same in all. */
async function eventTypesInEveryFormat(consumer, source) {
  const seen = [];
  for (const file of await inEveryFormat(consumer.folder, source)) {
    const { env, events } = await appEnvironment(() => ({ text: 'On its way.' }));
    const { stderr } = await consumer.inside('node', [file], env);
    expect(stderr).not.toContain('Spanledger');
    const costs = events().filter((event) => event.event_type === 'cost.record');
    expect(costs.map(({ payload }) => typeof payload.cost.api_cost_usd)).not.toContain('string');
    seen.push(events().map((event) => event.event_type));
  }
  expect(seen).toEqual([seen[0], seen[0], seen[0]]);
  return seen[0];
}

async function checkServe({ folder, PATH, inside }, dollars) {
  const server = spawn('npx', ['--no', 'spanledger', 'serve', '--port', '0'], {
    cwd: folder,
    env: { ...process.env, PATH },
    detached: true,
  });
  onTestFinished(() => void process.kill(-server.pid));
  const [url] = String(await once(server.stdout, 'data')).match(/http:\S+/);
  const { env } = await appEnvironment(() => ({ text: 'On its way.' }));
  await inside('node', ['app.mjs'], { ...env, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${url}/v1/traces` });
  expect(await (await fetch(url)).text()).toContain('<title>');
  // Each call has 100 tokens in and 10 out, at $2.50 and $10 a million.
  expect((await inside('npx', ['--no', 'spanledger', 'report', '--format', 'csv', '.spanledger'])).stdout).toContain(
    dollars,
  );
}

test('the tarball holds only the build, its schema and its docs, and the package linters are clean', async () => {
  const files = (await run('tar', ['-tzf', tarball()])).stdout.trim().split('\n');
  expect(
    files.filter((file) => !/^package\/(dist\/|schema\/|docs\/|README\.md$|CHANGELOG\.md$|package\.json$)/.test(file)),
  ).toEqual([]);
  await run('node_modules/.bin/publint', ['--strict', tarball()]);
  await run('node_modules/.bin/attw', [tarball()]);
});

test.each([
  { node: 20, sdk: 2, from: tarball },
  { node: 24, sdk: 2, from: gitUrl },
  { node: 24, sdk: 3, from: tarball },
])('the quick start runs on Node $node with SDK $sdk, from the $from.name', async ({ node, sdk, from }) => {
  const consumer = await install(node, [from(), ...SDK[sdk], 'openai', '@openai/agents@0.20', 'zod']);
  expect((await eventTypesInEveryFormat(consumer, quickStart)).sort()).toEqual([
    ...['agent.input', 'agent.input', 'agent.output', 'agent.output'],
    ...['cost.record', 'cost.record', 'environment.config', 'model.invoke', 'model.invoke'],
  ]);
  writeFileSync(join(consumer.folder, 'check.mts'), quickStart);
  writeFileSync(join(consumer.folder, 'check.cts'), quickStart.replace(/^await /gm, 'void '));
  await typeCheck(consumer.folder, ['check.mts', 'check.cts'], { skipLibCheck: true });
  await checkServe(consumer, '0.0007');
});

const unsampledCalls = (options) => `import { trace } from '@opentelemetry/api';
import { NodeSDK } from '@opentelemetry/sdk-node';
import { AgentEventProcessor, createRecorder, sdkOptions } from 'spanledger';
const processor = new AgentEventProcessor({ orgId: 'acme', onError: ({ kind }) => console.log(kind) });
new NodeSDK(${options}).start();
createRecorder({ framework: 'loop' }).modelCall({ model: 'gpt-4o', usage: { inputTokens: 100, outputTokens: 10 } });
const theirs = { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'gpt-4o', 'gen_ai.usage.input_tokens': 200, 'gen_ai.usage.output_tokens': 20 };
trace.getTracer('library').startSpan('completion').setAttributes(theirs).end();
void processor.flush();`;

test.each([
  { node: 20, sdk: 2 },
  { node: 24, sdk: 3 },
])('calls outlast the sampler and the limits on SDK $sdk', async ({ node, sdk }) => {
  const consumer = await install(node, [tarball(), ...SDK[sdk]]);
  const outcomeOf = async (options) => {
    const { env, events } = await appEnvironment([]);
    const hostile = { OTEL_TRACES_SAMPLER: 'always_off', OTEL_ATTRIBUTE_COUNT_LIMIT: '2' };
    writeFileSync(join(consumer.folder, 'app.mjs'), unsampledCalls(options));
    const { stdout } = await consumer.inside('node', ['app.mjs'], { ...env, ...hostile });
    return [stdout.trim(), ...events().flatMap(({ payload }) => payload.cost?.api_cost_usd ?? [])];
  };
  expect(await outcomeOf('{ spanProcessors: [processor] }')).toEqual(['calls_at_risk', 0.00035]);
  expect(await outcomeOf('sdkOptions(processor)')).toEqual(['', 0.00035, 0.0007]);
  writeFileSync(join(consumer.folder, 'check.mts'), unsampledCalls('{ ...sdkOptions(processor) }'));
  await typeCheck(consumer.folder, ['check.mts'], { skipLibCheck: true });
});

test('with no framework, the core and the judges run, and their own types are sound', async () => {
  const consumer = await install(20, [tarball(), ...SDK[2]]);
  expect(
    ['@openai', '@langchain', '@ag-ui', '@aws-sdk'].filter((scope) =>
      existsSync(join(consumer.folder, 'node_modules', scope)),
    ),
  ).toEqual([]);
  expect(await eventTypesInEveryFormat(consumer, manual)).toEqual(['model.invoke', 'cost.record', 'evaluation.result']);
  for (const file of ['check.mts', 'check.cts'])
    writeFileSync(join(consumer.folder, file), "export * from 'spanledger';\nexport * from 'spanledger/evals';");
  await typeCheck(consumer.folder, ['check.mts', 'check.cts']);
  await checkServe(consumer, '0.00035');
});

test.each([
  ['bedrock', 'demo', 'runBedrockDemo', ['@aws-sdk/client-bedrock-agent-runtime@3.1178.0']],
  ['ag-ui', 'demo', 'runAgUiDemo', ['@ag-ui/client@1']],
  [
    'langgraph',
    'graph',
    'runLangGraphDemo',
    ['@langchain/core@1', '@langchain/langgraph@1', '@langchain/langgraph-swarm@1', '@langchain/openai@~1.5', 'zod'],
  ],
])(
  'with only %s installed, its example gives the same events in every format',
  async (example, file, entry, packages) => {
    const consumer = await install(20, [tarball(), ...SDK[2], ...packages]);
    cpSync(`examples/${example}`, join(consumer.folder, 'example'), { recursive: true });
    const source = program(`import { ${entry} } from './example/${file}.mjs';`, `await ${entry}();`);
    expect(await eventTypesInEveryFormat(consumer, source)).toEqual(
      expect.arrayContaining(['agent.output', 'tool.call', 'cost.record']),
    );
  },
);
