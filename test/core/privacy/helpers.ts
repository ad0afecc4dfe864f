import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import { InMemorySpanExporter, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import canonicalize from 'canonicalize';
import { transformSync } from 'esbuild';
import { onTestFinished } from 'vitest';
import { AgentEventProcessor } from '../../../src/index.js';
import { withoutRanges } from '../../support/tracing.js';

export const SECRET = 'zq-private';
export const CARD = '4111111111111111';

export const hashOf = (value) =>
  `sha256:${createHash('sha256')
    .update(typeof value === 'string' || Buffer.isBuffer(value) ? value : canonicalize(value))
    .digest('hex')}`;

export const maskPasswords = (value) =>
  JSON.parse(JSON.stringify(value, (key, field) => (key === 'password' ? '***' : field)));

/** The redactor that the example in the docs passes, as it is printed there. */
export const maskCards = (() => {
  const [, example] = /```ts\nimport .*\n([^`]*)```/.exec(readFileSync('docs/privacy.md', 'utf8'));
  const { code } = transformSync(example, { loader: 'ts' });
  return runInNewContext(code, {
    AgentEventProcessor: class {
      constructor({ redact }) {
        this.redact = redact;
      }
    },
  }).redact;
})();

/** One provider with a processor for each set of options. `exported` gives each processor's spans. */
export function severalProcessors(...optionSets) {
  const exporters = optionSets.map(() => new InMemorySpanExporter());
  const spanProcessors = optionSets.map(
    (options, index) => new AgentEventProcessor({ orgId: 'acme', ...options, exporter: exporters[index] }),
  );
  const tracerProvider = new NodeTracerProvider({ spanProcessors });
  onTestFinished(() => tracerProvider.shutdown());
  async function exported() {
    await tracerProvider.forceFlush();
    return exporters.map((exporter) => withoutRanges(exporter.getFinishedSpans()));
  }
  return { tracerProvider, exported };
}
