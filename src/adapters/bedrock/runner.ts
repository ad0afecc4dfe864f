import { type Fields, fieldsOf, textOf } from '../../core/genai/formats/fields.js';
import { namedError } from '../../evals/judge.js';
import { checkContext, type GraphRunner, requestsOf } from '../../evals/runner.js';
import { type BedrockClient, instrumentBedrock } from './instrument.js';
import { readReply } from './replies.js';
import { type Turn, wantedTurns } from './turns.js';

interface SendOptions {
  abortSignal?: AbortSignal;
}

type Sender = BedrockClient & { send(command: never, options?: SendOptions): unknown };

const COMMANDS = 'an InvokeAgent, InvokeInlineAgent, InvokeHarness or InvokeAgentRuntime command';

/** Runs a hosted agent for `ManagedAgentGraph`, and instruments the client. `commandFor` makes each run's command. */
export function bedrockRunner<Input = string>(
  client: Sender,
  commandFor: (input: Input) => { input: object },
): GraphRunner<Input, SendOptions, Fields> {
  if (typeof client?.send !== 'function') {
    throw new TypeError('bedrockRunner needs a BedrockAgentRuntimeClient or BedrockAgentCoreClient');
  }
  if (typeof commandFor !== 'function') throw new TypeError(`bedrockRunner needs a function that makes ${COMMANDS}`);
  return {
    // A hosted agent's collaborators show only as it runs.
    nodeKeys: () => undefined,
    async run(input, options, context = {}) {
      checkContext('bedrockRunner', context);
      instrumentBedrock(client, { tracerProvider: context.tracerProvider });
      const command = commandFor(input);
      const request = fieldsOf(command?.input);
      if (!request.sessionId && !request.harnessArn && !request.agentRuntimeArn) {
        throw new TypeError(`bedrockRunner's function must return ${COMMANDS}, with its session id or ARN`);
      }
      const turns: Turn[] = [];
      wantedTurns.set(request, turns);
      const response = fieldsOf(await client.send(command as never, options));
      const { question, answer, raw } = await readReply(request, response);
      // An abort may close the stream quietly.
      options?.abortSignal?.throwIfAborted();

      const [top, ...collaborators] = turns;
      const status = top?.span.status ?? 'incomplete';
      if (status === 'failed') throw namedError('FailureTrace', 'The agent reported a failure, which its trace tells');
      const answers = [
        ...collaborators.map(({ span, input, output }) => ({ span, input: textOf(input), output: textOf(output) })),
        { span: top?.span, input: question, output: answer },
      ];
      return { output: status === 'succeeded' ? answer : '', status, raw, evalRequests: requestsOf(answers, context) };
    },
  };
}
