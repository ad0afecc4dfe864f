import { join } from 'node:path';
import { deliveryFor } from '../../src/tracer/export/delivery.js';
import { OtlpExporter } from '../../src/tracer/export/otlp-exporter.js';
import { startChild } from '../peers/child.mjs';

export const spoolDir = join(__dirname, `spool-${process.pid}`);

export const openDelivery = (url) => deliveryFor(new OtlpExporter({ url, spoolDir }), () => {});

export async function startSink() {
  const { greeting, ask, stop } = await startChild('bench/peers/sink.mjs', [], { execArgv: [] });
  return {
    url: `${greeting}/v1/traces`,
    /** Stops the sink, and throws unless it got this many spans. */
    async stop(expected) {
      const { spans } = await ask('/v1/traces');
      await stop();
      if (spans !== expected) throw new Error(`${spans} spans arrived, not ${expected}`);
    },
  };
}

/** Fifteen attributes: about 700 bytes on the wire. */
export const smallAttributes = (index) => ({
  'spanledger.org_id': 'acme',
  'spanledger.kind': 'model',
  'spanledger.event_types': ['model.invoke', 'cost.record'],
  'spanledger.cost_usd': index / 1e6,
  'spanledger.framework': 'openai_agents',
  'gen_ai.operation.name': 'chat',
  'gen_ai.provider.name': 'openai',
  'gen_ai.agent.name': 'Billing',
  'gen_ai.request.model': 'gpt-4.1-mini',
  'gen_ai.response.id': `resp_${index}`,
  'gen_ai.conversation.id': 'conversation-1234',
  'gen_ai.usage.input_tokens': 1200,
  'gen_ai.usage.output_tokens': index % 500,
  'gen_ai.request.temperature': 0.2,
  'gen_ai.output.messages': '[{"role":"assistant","parts":[{"type":"text","content":"Your refund is on its way."}]}]',
});
