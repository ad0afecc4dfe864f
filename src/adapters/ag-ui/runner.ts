import { randomUUID } from 'node:crypto';
import type { AbstractAgent, AgentSubscriber, Message, RunAgentParameters, RunAgentResult } from '@ag-ui/client';
import { messageText } from '../../core/genai/message-text.js';
import type { Json } from '../../core/json/json.js';
import { checkOptions, Rule } from '../../core/options.js';
import { namedError } from '../../evals/judge.js';
import { checkContext, type GraphRunner, requestsOf } from '../../evals/runner.js';
import type { Activity } from '../../tracer/recorder/activity.js';
import { Source } from '../../tracer/recorder/source.js';
import { Attachment, type AttachOptions } from './attachment.js';
import { Threads } from './threads.js';

export interface AgUiRunOptions extends RunAgentParameters {
  /** Default: a new thread. */
  threadId?: string;
  signal?: AbortSignal;
}

/** `agent` is the clone that ran, with its messages, state and interrupts. */
export type AgUiRaw = RunAgentResult & { agent: AbstractAgent };

/** Runs an agent for `ManagedAgentGraph`. Each run has a clone of its own, and is traced once, attached or not. */
export function agUiRunner(
  original: AbstractAgent,
  attachOptions: AttachOptions = {},
): GraphRunner<string | Message[], AgUiRunOptions, AgUiRaw> {
  if (typeof original?.runAgent !== 'function') throw new TypeError('agUiRunner needs an agent from @ag-ui/client');
  checkOptions('agUiRunner', attachOptions, { scope: Rule.string, recordUsage: Rule.boolean });
  return {
    // A server's sub-agents show only as it runs.
    nodeKeys: () => undefined,
    async run(input, { threadId = randomUUID(), signal, ...parameters } = {}, context = {}) {
      checkContext('agUiRunner', context);
      signal?.throwIfAborted();
      const agent: AbstractAgent = original.clone();
      agent.threadId = threadId;
      agent.messages = [...agent.messages, ...messagesOf(input)];
      const question = lastText(agent.messages.filter(({ role }) => role === 'user'));
      const threads = new Threads(
        new Source({ framework: 'ag_ui', tracerProvider: context.tracerProvider }),
        undefined,
      );
      const watcher = new Watcher(Attachment.of(agent, threads, undefined, attachOptions));
      const abort = (): void => agent.abortRun();
      signal?.addEventListener('abort', abort);
      const raw = await agent.runAgent(parameters, watcher.subscriber).finally(() => {
        signal?.removeEventListener('abort', abort);
        threads.dispose();
      });
      signal?.throwIfAborted();
      // The client resolves after RUN_ERROR.
      if (watcher.failure) throw watcher.failure;

      const answerOf = (id: string | undefined, result: unknown): string =>
        lastText(raw.newMessages.filter((message) => message.role === 'assistant' && message.subagentRunId === id)) ||
        messageText((result ?? undefined) as Json | undefined);
      const status = watcher.run?.status ?? 'incomplete';
      const output = status === 'succeeded' ? answerOf(undefined, raw.result) : '';
      const answers = [
        ...[...watcher.subagents].map(([id, { span, task, result }]) => ({
          span,
          input: task || question,
          output: answerOf(id, result),
        })),
        { span: watcher.run, input: question, output },
      ];
      return { output, status, raw: { ...raw, agent }, evalRequests: requestsOf(answers, context) };
    },
  };
}

function messagesOf(input: string | Message[]): Message[] {
  if (typeof input === 'string') return [{ id: randomUUID(), role: 'user', content: input }];
  if (Array.isArray(input)) return structuredClone(input);
  throw new TypeError("agUiRunner's input must be a string or a list of messages");
}

const lastText = (messages: Message[]): string => messageText(messages as Json);

/** Notes one run's spans as they open. Its subscriber comes after the attachment's, which opens them. */
class Watcher {
  run: Activity | undefined;
  failure: Error | undefined;
  readonly subagents = new Map<string, { span: Activity | undefined; task: string | undefined; result?: unknown }>();
  readonly subscriber: AgentSubscriber;

  constructor(attachment: Attachment) {
    const toolArguments = new Map<string | undefined, string>();
    this.subscriber = {
      onRunInitialized: ({ input }) => {
        this.run = attachment.streamOf(input)?.spanOf();
      },
      onToolCallArgsEvent: ({ event: { toolCallId, delta } }) => {
        toolArguments.set(toolCallId, (toolArguments.get(toolCallId) ?? '') + delta);
      },
      onSubagentStartedEvent: ({ input, event: { subagentRunId, parentToolCallId } }) => {
        const span = attachment.streamOf(input)?.spanOf(subagentRunId);
        this.subagents.set(subagentRunId, { span, task: toolArguments.get(parentToolCallId) });
      },
      onSubagentFinishedEvent: ({ event }) => {
        const subagent = this.subagents.get(event.subagentRunId);
        if (subagent) subagent.result = event.result;
      },
      onRunErrorEvent: ({ event }) => {
        this.failure = namedError(event.code ?? 'Error', event.message);
      },
    };
  }
}
