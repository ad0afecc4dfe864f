// Stands in for the Bedrock Agents service: builds its events, and frames them for the real AWS client to decode.
import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { BedrockAgentRuntimeClient } from '@aws-sdk/client-bedrock-agent-runtime';
import { EventStreamCodec } from '@smithy/core/event-streams';

export const SONNET = 'anthropic.claude-3-5-sonnet-20240620-v1:0';

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

/** One event, such as `{ chunk: … }` or `{ throttlingException: … }`, as a binary frame. */
export function frame(event) {
  const [[name, payload]] = Object.entries(event);
  const type = name.endsWith('Exception') ? 'exception' : 'event';
  const header = (value) => ({ type: 'string', value });
  return codec.encode({
    headers: {
      ':message-type': header(type),
      [`:${type}-type`]: header(name),
      ':content-type': header('application/json'),
    },
    body: Buffer.from(JSON.stringify(payload)),
  });
}

export function chunk(text) {
  return { chunk: { bytes: Buffer.from(text).toString('base64') } };
}

/** A response whose body is `events`: an iterable, sync or async, of events or ready frames. */
export function streamOf(events) {
  async function* frames() {
    for await (const event of events) yield event instanceof Uint8Array ? event : frame(event);
  }
  const headers = { 'content-type': 'application/vnd.amazon.eventstream' };
  return { statusCode: 200, headers, body: Readable.from(frames(), { highWaterMark: 0 }) };
}

/** A real client that never reaches the network: `respond(httpRequest, { abortSignal })` gives each response. */
export function scriptedClient(respond, config = {}, Client = BedrockAgentRuntimeClient) {
  return new Client({
    region: 'us-east-1',
    credentials: { accessKeyId: 'scripted', secretAccessKey: 'scripted' },
    defaultsMode: 'standard',
    maxAttempts: 1,
    requestHandler: { handle: async (request, options) => ({ response: await respond(request, options) }) },
    ...config,
  });
}

/** Writes the trace events of one agent's turn. Each step moves the service's clock on by its `millis`. */
export class AgentScript {
  #clock;
  #callerChain;
  #collaboratorName;
  #turnId = randomUUID();
  #step = -1;
  #startTime;

  constructor(agentId, { startMillis = Date.now(), caller = undefined, name = undefined } = {}) {
    this.agentId = agentId;
    this.aliasArn = `arn:aws:bedrock:us-east-1:123456789012:agent-alias/${agentId}/LIVE`;
    this.#clock = caller ? caller.#clock : { millis: startMillis };
    this.#callerChain = [...(caller ? caller.#callerChain : []), { agentAliasArn: this.aliasArn }];
    this.#collaboratorName = caller ? (caller.#collaboratorName ?? name) : undefined;
    this.#startTime = this.#now();
  }

  get traceId() {
    return `${this.#turnId}-${Math.max(this.#step, 0)}`;
  }

  /** Any trace, as this agent's event. */
  event(trace) {
    const [callerChain, collaboratorName] = [this.#callerChain, this.#collaboratorName];
    return { trace: { agentId: this.agentId, callerChain, collaboratorName, eventTime: this.#now(), trace } };
  }

  /** The two halves of a model call, which starts a new step. */
  model({
    model = SONNET,
    prompt = '',
    reply = '',
    tokens = [100, 10],
    millis = 800,
    phase = 'orchestrationTrace',
  } = {}) {
    this.#step++;
    const { traceId } = this;
    const text = JSON.stringify({ system: 'Answer with your tools.', messages: [{ role: 'user', content: prompt }] });
    const inferenceConfiguration = { temperature: 0, topP: 1, maximumLength: 2048 };
    const input = this.event({
      [phase]: { modelInvocationInput: { traceId, foundationModel: model, text, inferenceConfiguration } },
    });
    const metadata = { ...this.#spend(millis), usage: { inputTokens: tokens[0], outputTokens: tokens[1] } };
    return [
      input,
      this.event({ [phase]: { modelInvocationOutput: { traceId, metadata, rawResponse: { content: reply } } } }),
    ];
  }

  /** The two halves of a tool call, from the members that the service puts in each. */
  tool(invocationType, input, [outputKey, output], millis = 200) {
    const { traceId } = this;
    const metadata = this.#spend(millis);
    return [
      this.event({ orchestrationTrace: { invocationInput: { traceId, invocationType, ...input } } }),
      this.event({
        orchestrationTrace: { observation: { traceId, type: invocationType, [outputKey]: { ...output, metadata } } },
      }),
    ];
  }

  action({ group = 'orders', name, input = {}, result = '', millis = undefined, ...rest }) {
    const parameters = Object.entries(input).map(([key, value]) => ({ name: key, type: 'string', value }));
    const actionGroupInvocationInput = {
      actionGroupName: group,
      function: name,
      parameters,
      executionType: 'LAMBDA',
      ...rest,
    };
    return this.tool(
      'ACTION_GROUP',
      { actionGroupInvocationInput },
      ['actionGroupInvocationOutput', { text: result }],
      millis,
    );
  }

  knowledgeBase({ id, query, passages, millis = undefined }) {
    const retrievedReferences = passages.map((text) => ({ content: { text } }));
    const input = { knowledgeBaseLookupInput: { knowledgeBaseId: id, text: query } };
    return this.tool('KNOWLEDGE_BASE', input, ['knowledgeBaseLookupOutput', { retrievedReferences }], millis);
  }

  /** A collaborator's whole turn. `work` gets its script, and returns the events before its answer. */
  collaborator({ name, id, input, answer, phase = 'orchestrationTrace' }, work) {
    const { traceId } = this;
    const startTime = this.#now();
    const script = new AgentScript(id, { caller: this, name });
    const who = { agentCollaboratorName: name, agentCollaboratorAliasArn: script.aliasArn };
    const agentCollaboratorInvocationInput = { ...who, input: { type: 'TEXT', text: input } };
    const events = [
      this.event({
        [phase]: {
          invocationInput: { traceId, invocationType: 'AGENT_COLLABORATOR', agentCollaboratorInvocationInput },
        },
      }),
      ...work(script),
      script.finish(answer),
    ];
    const metadata = { ...this.#spend(5), startTime };
    const agentCollaboratorInvocationOutput = { ...who, output: { type: 'TEXT', text: answer }, metadata };
    const observation = { traceId, type: 'AGENT_COLLABORATOR', agentCollaboratorInvocationOutput };
    return [...events, this.event({ [phase]: { observation } })];
  }

  /** A check that passes, or one that intervenes with an `assessment`. */
  guardrail({ stage = 'input', assessment = undefined, millis = 90 } = {}) {
    const guardrailTrace = {
      traceId: `${this.#turnId}-guardrail-${stage === 'input' ? 'pre' : 'post'}-0`,
      action: assessment ? 'INTERVENED' : 'NONE',
      [`${stage}Assessments`]: [assessment ?? {}],
      metadata: this.#spend(millis),
    };
    return this.event({ guardrailTrace });
  }

  finish(text) {
    const finalResponse = { text, metadata: { startTime: this.#startTime, endTime: this.#spend(5).endTime } };
    return this.event({
      orchestrationTrace: { observation: { traceId: this.traceId, type: 'FINISH', finalResponse } },
    });
  }

  #now() {
    return new Date(this.#clock.millis).toISOString();
  }

  #spend(millis) {
    const startTime = this.#now();
    this.#clock.millis += millis;
    return { clientRequestId: randomUUID(), startTime, endTime: this.#now() };
  }
}

/** The events of a run that calls a model, the tool `lookup`, and the model again. */
export function oneToolRun({ input, query, result, answer }, agent = new AgentScript('SUPPORT001')) {
  return [
    ...agent.model({ prompt: input }),
    ...agent.action({ name: 'lookup', input: { query }, result }),
    ...agent.model({ prompt: `${input}\n${result}`, reply: answer }),
    agent.finish(answer),
    chunk(answer),
  ];
}
