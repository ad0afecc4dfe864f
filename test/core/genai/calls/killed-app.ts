// Dies while a client's span waits for the adapter's, unless it is only there to send what another left.
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { AgentEventProcessor } from '../../../../src/index.js';
import { ModelSpan } from '../../../../src/tracer/recorder/model-span.js';
import { Source } from '../../../../src/tracer/recorder/source.js';
import { CHAT, foreign } from '../libraries/helpers.js';

const provider = new NodeTracerProvider({ spanProcessors: [new AgentEventProcessor({ orgId: 'acme' })] });
provider.register();

if (JSON.parse(process.argv[2]).dies) {
  const startCall = () => new ModelSpan(new Source({ framework: 'adapter' }), { model: 'gpt-4o' });
  const whole = startCall();
  foreign({ ...CHAT, 'gen_ai.response.id': 'r1' });
  whole.end({ id: 'r1', usage: { inputTokens: 100, outputTokens: 10 } });

  startCall();
  foreign({ ...CHAT, 'gen_ai.response.id': 'r2' });
  process.kill(process.pid, 'SIGKILL');
}
process.stdin.resume().on('end', () => provider.shutdown());
