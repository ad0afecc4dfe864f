import { InvokeAgentCommand } from '@aws-sdk/client-bedrock-agent-runtime';
import { oneToolRun, scriptedClient, streamOf } from '../../../examples/bedrock/scripted-service.mjs';
import { instrumentBedrock } from '../../../src/adapters/bedrock/index.js';
import { describeConformance } from '../conformance.js';
import { REQUEST } from './helpers.js';

const SECOND_MODEL_CALL = 4;

describeConformance('bedrock_agents', async (scenario) => {
  const { ending, tracerProvider } = scenario;
  async function* events() {
    const all = oneToolRun(scenario);
    yield* all.slice(0, 3);
    await scenario.duringTool();
    yield* all.slice(3, ending ? SECOND_MODEL_CALL + 1 : undefined);
    if (ending === 'fail') yield { dependencyFailedException: { message: scenario.errorMessage } };
    else if (ending) await new Promise(() => {});
  }
  const client = instrumentBedrock(
    scriptedClient(() => streamOf(events())),
    { tracerProvider },
  );
  const command = new InvokeAgentCommand({ ...REQUEST, inputText: scenario.input, enableTrace: true });
  const stream = (await client.send(command)).completion[Symbol.asyncIterator]();
  for (let index = 0; index <= SECOND_MODEL_CALL; index++) await stream.next();
  if (ending === 'cancel') await stream.return();
  else if (ending === 'fail') await stream.next().catch(() => {});
  else if (!ending) while (!(await stream.next()).done);
});
