import type { AGUIEvent, Message, RunAgentInput, RunErrorEvent, RunFinishedEvent } from '@ag-ui/client';
import { Spanledger } from '../../core/events/attributes.js';
import { parseArguments } from '../../core/genai/parts.js';
import type { Ending } from '../../tracer/recorder/activity.js';
import { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { ToolSpan } from '../../tracer/recorder/tool-span.js';
import { AgentTrace } from './agent-trace.js';
import { EventLog } from './event-log.js';
import { convertMessages } from './messages.js';
import { recordMissingUsage, recordUsage } from './run-usage.js';
import type { Thread } from './thread.js';
import { recordFor } from './thread-key.js';

// The client makes one up for an agent without an id, and it would make every span's name unique.
const GENERATED_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

export interface RunStart {
  agent: { agentId?: string };
  input: RunAgentInput;
  thread: Thread;
  recordUsage: boolean;
}

interface Call {
  span: ToolSpan;
  /** The arguments so far. Empty while content is off. */
  text: string;
}

type AgentEnding = Ending & { output?: unknown };

/** Translates the events of one run into spans. */
export class RunTrace {
  readonly span: AgentSpan;
  readonly #start: RunStart;
  readonly #main: AgentTrace;
  readonly #subagents = new Map<string, AgentTrace>();
  /** The tool calls that have no result yet. */
  readonly #calls = new Map<string, Call>();
  #log: EventLog | undefined;
  #messagesSnapshot: Message[] = [];
  #inputRecorded = false;
  /** Whether the server has begun the run, and not yet come to where it tells what that used. */
  #awaitsUsage = false;

  constructor(start: RunStart, runId: string, onEnd: () => void) {
    const { agent, thread } = start;
    const id = agent.agentId && !GENERATED_ID.test(agent.agentId) ? agent.agentId : undefined;
    const identity = { name: id ?? 'agent', id, conversationId: thread.key.threadId, sourceRunId: runId };
    const span = recordFor(thread.key, true, (placement) => new AgentSpan(thread.source, { ...identity, placement }));
    this.span = span;
    this.#start = start;
    this.#main = new AgentTrace(span);
    this.#log = span.content && new EventLog(span.content);
    span.set(Spanledger.stateScope, thread.key.scope);
    // A thread that is opened again and never commits would otherwise seem to have its old state.
    if (!thread.written) span.set(Spanledger.stateUnwritten, true);
    thread.runs.push(span);
    thread.rememberRun(runId, span);
    span.onInterrupt(() => {
      this.#recordHeld();
      this.#giveUpOnUsage();
    });
    span.onEnd(() => {
      thread.runs.splice(thread.runs.indexOf(span), 1);
      onEnd();
    });
    span.configure({ attributes: { agent_id: id, tools: start.input.tools.map(({ name }) => name) } });
  }

  see(event: AGUIEvent): void {
    this.span.run.touch();
    this.#recordInput();
    this.#log?.add(event);
    switch (event.type) {
      case 'TEXT_MESSAGE_CONTENT':
        if (this.span.content) this.#agentOf(event).say(event.messageId, event.delta);
        break;
      case 'TEXT_MESSAGE_START':
        this.#agentOf(event).startMessage(event.messageId, event.role);
        break;
      case 'MESSAGES_SNAPSHOT':
        if (this.span.content) this.#messagesSnapshot = event.messages;
        break;
      case 'RUN_STARTED':
        this.#awaitsUsage = this.#start.recordUsage;
        // A server may give the run an id of its own; both lead to this span.
        this.span.set(Spanledger.sourceRunId, event.runId);
        this.#start.thread.rememberRun(event.runId, this.span);
        break;
      case 'STEP_STARTED':
        this.#agentOf(event).startStep(event.stepName);
        break;
      case 'STEP_FINISHED':
        this.#agentOf(event).endStep(event.stepName);
        break;
      case 'TOOL_CALL_START':
        this.#startCall(this.#agentOf(event), event.toolCallId, event.toolCallName);
        break;
      case 'TOOL_CALL_ARGS': {
        const call = this.#calls.get(event.toolCallId);
        if (call?.span.content) call.text += event.delta;
        break;
      }
      case 'TOOL_CALL_RESULT':
        this.#endCall(event.toolCallId, { output: this.span.run.content && parseArguments(event.content) });
        break;
      case 'SUBAGENT_STARTED': {
        const caller = this.#calls.get(event.parentToolCallId ?? '')?.span;
        caller?.setRequest({ integration: 'agent' });
        const parent = caller ?? this.#agentOf({ subagentRunId: event.parentSubagentRunId }).innermost;
        const span = new AgentSpan(parent, { name: event.name, sourceRunId: event.subagentRunId });
        this.#subagents.set(event.subagentRunId, new AgentTrace(span));
        break;
      }
      case 'SUBAGENT_FINISHED': {
        const status = event.outcome?.type === 'suspended' ? 'paused' : 'succeeded';
        this.#endSubagent(event.subagentRunId, { status, output: event.result });
        break;
      }
      case 'SUBAGENT_ERROR':
        this.#endSubagent(event.subagentRunId, failureOf(event));
        break;
      case 'RUN_FINISHED':
      case 'RUN_ERROR':
        // The client makes up the error for an abort.
        if (event.usage || event.type === 'RUN_FINISHED' || event.code !== 'abort') this.#awaitsUsage = false;
        if (this.#start.recordUsage) for (const usage of event.usage ?? []) recordUsage(this.span, usage);
        this.end(event.type === 'RUN_ERROR' ? failureOf(event) : endingOf(event));
        break;
    }
  }

  /** That of a sub-agent which is at work. */
  subagentSpan(subagentRunId: string): AgentSpan | undefined {
    return this.#subagents.get(subagentRunId)?.span;
  }

  end(ending: AgentEnding): void {
    this.#recordHeld();
    this.#giveUpOnUsage();
    // A call that a finished run leaves unanswered is the application's to answer.
    const open = ending.status === 'succeeded' ? { status: 'paused' as const } : { ...ending, output: undefined };
    this.span.endDescendants(open);
    this.span.end(ending);
  }

  /** Left until the stream begins, since other subscribers may still change the input before it is sent. */
  #recordInput(): void {
    if (this.#inputRecorded) return;
    this.#inputRecorded = true;
    if (this.span.content) this.span.setInputMessages(convertMessages(this.#start.input.messages));
  }

  #recordHeld(): void {
    if (this.span.ended) return;
    this.#recordInput();
    for (const call of this.#calls.values()) recordArguments(call);
    for (const agent of this.#subagents.values()) agent.recordOutput();
    if (!this.span.content) return;
    const sent = new Set(this.#start.input.messages.map(({ id }) => id));
    const answers = this.#messagesSnapshot.filter(({ id, role }) => role === 'assistant' && !sent.has(id));
    this.#main.recordOutput(convertMessages(answers));
    this.span.setContent(Spanledger.sourceEvents, this.#log?.finish());
    this.#log = undefined;
  }

  #agentOf({ subagentRunId }: { subagentRunId?: string }): AgentTrace {
    return (subagentRunId !== undefined && this.#subagents.get(subagentRunId)) || this.#main;
  }

  #startCall(agent: AgentTrace, callId: string, name: string): void {
    // The client takes a second start as the same call, with its arguments sent anew.
    const frontend = this.#start.input.tools.some((tool) => tool.name === name);
    const span =
      this.#calls.get(callId)?.span ??
      new ToolSpan(agent.innermost, { name, callId, integration: frontend ? 'library' : 'service' });
    this.#calls.set(callId, { span, text: '' });
  }

  #endCall(callId: string, ending: AgentEnding): void {
    const call = this.#calls.get(callId);
    if (!call) return;
    this.#calls.delete(callId);
    recordArguments(call);
    call.span.end(ending);
  }

  #endSubagent(id: string, ending: AgentEnding): void {
    const agent = this.#subagents.get(id);
    this.#subagents.delete(id);
    agent?.recordOutput();
    agent?.span.end(ending);
  }

  #giveUpOnUsage(): void {
    if (this.#awaitsUsage) recordMissingUsage(this.span);
    this.#awaitsUsage = false;
  }
}

function recordArguments({ span, text }: Call): void {
  if (text) span.setRequest({ input: parseArguments(text) });
}

function failureOf({ code, message }: Pick<RunErrorEvent, 'code' | 'message'>): Ending {
  return code === 'abort' ? { status: 'cancelled' } : { status: 'failed', error: { name: code, message } };
}

function endingOf({ outcome, result }: RunFinishedEvent): AgentEnding {
  const status = outcome?.type === 'interrupt' ? 'paused' : outcome?.type === 'cancelled' ? 'cancelled' : 'succeeded';
  return { status, output: result };
}
