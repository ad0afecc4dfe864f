import { HttpAgent } from '@ag-ui/client';
import { onTestFinished } from 'vitest';
import { AgentRuntime } from '../../../src/adapters/ag-ui/index.js';
import { describeConformance } from '../conformance.js';
import {
  call,
  finished,
  forever,
  result,
  say,
  silenceClient,
  snapshot,
  started,
  startServer,
  usage,
} from './support.js';

async function drive({ input, query, result: found, answer, errorMessage, duringTool, ending, tracerProvider }) {
  silenceClient();
  const { url } = await startServer((request) => [
    started(request),
    ...call('c1', 'lookup', [JSON.stringify({ query })]),
    duringTool,
    result('c1', found),
    snapshot({ query }),
    ...(ending === undefined ? [...say('m1', [answer]), finished(request, { usage: [usage, usage] })] : []),
    ...(ending === 'fail' ? [{ type: 'RUN_ERROR', message: errorMessage, usage: [usage] }] : []),
    ...(ending === 'cancel' || ending === 'abandon' ? [forever] : []),
  ]);
  const agent = new HttpAgent({ url, initialMessages: [{ id: 'u1', role: 'user', content: input }] });
  new AgentRuntime({ tracerProvider }).attach(agent);
  // Client 1.0.0 leaves a rejection unhandled if its socket dies, as it would when the server is closed.
  onTestFinished(() => agent.abortRun());
  await new Promise((resolve) => {
    const onStateChanged = () => {
      if (ending === 'cancel') agent.abortRun();
      if (ending === 'abandon') resolve(undefined);
    };
    agent.runAgent({}, { onStateChanged }).then(resolve, resolve);
  });
}

describeConformance('ag_ui', drive, { usageArrivesAtEnd: true });
