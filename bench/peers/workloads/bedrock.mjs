import * as bedrock from '@aws-sdk/client-bedrock-agent-runtime';
import { AgentScript, chunk, frame, scriptedClient, streamOf } from '../../../examples/bedrock/scripted-service.mjs';
import { prose } from '../text.mjs';

/** The SDK has no listener to install, so the floor is the untraced client. */
export const contenders = {
  untraced: () => {},
  floor: () => {},
  spanledger: async (client) => (await import('spanledger/bedrock')).instrumentBedrock(client),
  OpenInference: async () => {
    const { BedrockAgentInstrumentation } = await import(
      '@arizeai/openinference-instrumentation-bedrock-agent-runtime'
    );
    new BedrockAgentInstrumentation().manuallyInstrument(bedrock);
  },
};

// Bedrock's trace repeats its whole prompt template, a few kB, in each model call.
const think = (agent, seed) => agent.model({ prompt: prose(3000, seed), reply: prose(400, seed + 1) });
const useTool = (agent, seed) => [
  ...think(agent, seed),
  ...agent.action({ name: 'lookup', input: { order: '7' }, result: prose(200, seed) }),
];
const delegate = (agent, name, seed, work) => [
  ...think(agent, seed),
  ...agent.collaborator(
    { name, id: name.toUpperCase(), input: prose(150, seed), answer: prose(300, seed) },
    (inner) => [...work(inner), ...think(inner, seed + 5)],
  ),
];

export async function prepare(size, contender) {
  const top = new AgentScript('SUPPORT001');
  const answer = prose(200, 999);
  const steps =
    size === 'small'
      ? useTool(top, 10)
      : delegate(top, 'planner', 10, (planner) =>
          delegate(planner, 'clerk', 20, (clerk) => [30, 40, 50].flatMap((seed) => useTool(clerk, seed))),
        );
  const body = Buffer.concat([...steps, ...think(top, 60), top.finish(answer), chunk(answer)].map(frame));
  const client = scriptedClient(() => streamOf([body]));
  await contenders[contender](client);
  const input = {
    agentId: top.agentId,
    agentAliasId: 'LIVE',
    sessionId: 's-1',
    inputText: 'Where is order 7?',
    enableTrace: true,
  };
  async function run() {
    const { completion } = await client.send(new bedrock.InvokeAgentCommand(input));
    let text = '';
    for await (const event of completion) if (event.chunk) text += Buffer.from(event.chunk.bytes);
    return text;
  }
  return { calls: size === 'small' ? 3 : 11, answer, run };
}
