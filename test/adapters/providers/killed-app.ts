// Dies after a direct call that a framework's open span may yet claim, unless it is only there to send what another left.
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { traceFetch } from '../../../src/adapters/providers/index.js';
import { AgentEventProcessor, withLabels, withOrg } from '../../../src/index.js';
import { ModelSpan } from '../../../src/tracer/recorder/model-span.js';
import { Source } from '../../../src/tracer/recorder/source.js';

const provider = new NodeTracerProvider({ spanProcessors: [new AgentEventProcessor({ multiTenant: true })] });
provider.register();

// As the LangGraph adapter starts its model spans.
const startCall = () => new ModelSpan(new Source({ framework: 'adapter' }), { model: 'gpt-4o', awaitsRequest: true });

async function send(id, prompt_tokens) {
  const reply = { id, model: 'gpt-4o', usage: { prompt_tokens, completion_tokens: 0 } };
  const init = { method: 'POST', body: '{"model":"gpt-4o"}' };
  const response = await traceFetch(async () => Response.json(reply))(
    'https://api.openai.com/v1/chat/completions',
    init,
  );
  await response.json();
}

async function callAndDie() {
  const framework = startCall();
  await send('own', 1000);
  await send('direct', 2000);
  framework.end({ id: 'own' });

  startCall();
  await withLabels({ feature: 'search' }, () => send('waiting', 4000));
  process.kill(process.pid, 'SIGKILL');
}

if (JSON.parse(process.argv[2]).dies) void withOrg('acme', callAndDie);
process.stdin.resume().on('end', () => provider.shutdown());
