import { setTimeout as sleep } from 'node:timers/promises';
import { ChatAnthropic } from '@langchain/anthropic';
import { OpenAIEmbeddings } from '@langchain/openai';
import { createAgent } from 'langchain';
import { expect, test } from 'vitest';
import { instrumentLangGraph } from '../../../src/adapters/langgraph/index.js';
import { withOrg } from '../../../src/index.js';
import { wholeReply } from '../../support/replies.js';
import { startTracing, textOf } from '../../support/tracing.js';
import { claudeRow, traced } from '../providers/helpers.js';

const TENANTS = ['a', 'b', 'c'];
const slowly = (reply) => traced(() => sleep(5).then(() => Response.json(reply())));

async function expectEachTenantsOwn(ask, times) {
  const tracing = startTracing({ multiTenant: true, captureContent: true });
  const asks = TENANTS.flatMap((tenant) => Array(times).fill(tenant));
  await Promise.all(asks.map((tenant) => withOrg(tenant, () => ask(`from-${tenant}`))));
  expect(
    tracing
      .ofType('cost.record')
      .map((event) => event.org_id)
      .sort(),
  ).toEqual(asks);
  for (const span of await tracing.exported()) {
    const others = TENANTS.filter((tenant) => tenant !== span.attributes['spanledger.org_id']);
    for (const other of others) expect(textOf([span])).not.toContain(`from-${other}`);
  }
}

test('embeddings that wait in the queue of a shared client keep their tenant', async () => {
  const model = 'text-embedding-3-small';
  const fetch = slowly(() => ({ model, data: [{ embedding: '' }], usage: { prompt_tokens: 5, total_tokens: 5 } }));
  const embeddings = new OpenAIEmbeddings({ model, apiKey: 'test', configuration: { fetch } });
  await expectEachTenantsOwn((text) => embeddings.embedQuery(text), 3);
});

test('so do the calls of a chat model with maxConcurrency', async () => {
  const fetch = slowly(() => ({ ...wholeReply(claudeRow()), id: crypto.randomUUID() }));
  const settings = { model: 'claude-sonnet-4-5', apiKey: 'test', maxConcurrency: 1, clientOptions: { fetch } };
  const agent = instrumentLangGraph(createAgent({ model: new ChatAnthropic(settings), tools: [] }));
  await expectEachTenantsOwn((content) => agent.invoke({ messages: [{ role: 'user', content }] }), 1);
});
