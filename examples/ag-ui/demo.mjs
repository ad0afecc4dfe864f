import { randomUUID } from 'node:crypto';
import { HttpAgent } from '@ag-ui/client';
import { withOrg } from 'spanledger';
import { AgentRuntime } from 'spanledger/ag-ui';
import { startTripServer } from './server.mjs';

/** Books a train over two runs of one thread, recorded by whichever SDK is registered. Returns the final state. */
export async function runAgUiDemo({ orgId = 'acme', threadId = `trip-${randomUUID().slice(0, 8)}` } = {}) {
  const server = await startTripServer();
  const runtime = new AgentRuntime();
  try {
    return await withOrg(orgId, async () => {
      const key = { threadId, scope: 'travel-desk' };
      const agent = new HttpAgent({ url: server.url, agentId: 'trip-planner', threadId });
      runtime.attach(agent, { scope: key.scope });

      const preferences = { seat: 'window', currency: 'EUR' };
      runtime.seedThreadState(key, { preferences });
      runtime.seedThreadHistory(key, {
        messages: [
          { id: 'earlier-question', role: 'user', content: 'I need to get from Lisbon to Porto on Friday.' },
          { id: 'earlier-answer', role: 'assistant', content: 'When would you like to arrive?' },
        ],
        state: { preferences, trip: { from: 'Lisbon', to: 'Porto', day: 'Friday' } },
      });

      agent.addMessage({ id: 'arrival', role: 'user', content: 'In time for lunch.' });
      await agent.runAgent();

      // The traveller picks a train in the interface; the next run sends the choice.
      runtime.bus(key).update((state) => ({ ...state, selected: state.options[1].id }), 'ui.select');
      agent.addMessage({ id: 'choice', role: 'user', content: 'Book the faster one, please.' });
      await agent.runAgent();

      return runtime.bus(key).agentState;
    });
  } finally {
    runtime.dispose();
    server.close();
  }
}
