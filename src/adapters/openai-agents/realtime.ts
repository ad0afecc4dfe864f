import type { realtime } from '@openai/agents';
import { type Fields, fieldsOf, listOf, nameOf } from '../../core/genai/formats/fields.js';
import { readOpenAiUsage } from '../../core/genai/formats/openai-usage.js';
import { responses } from '../../core/genai/formats/responses.js';
import { parseArguments } from '../../core/genai/parts.js';
import { sellerAt } from '../../core/pricing/sellers.js';
import type { Ending } from '../../tracer/recorder/activity.js';
import { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { recordGuardrail } from '../../tracer/recorder/guardrail.js';
import { recordHandoff } from '../../tracer/recorder/handoff.js';
import { type ModelRequest, ModelSpan } from '../../tracer/recorder/model-span.js';
import type { Source } from '../../tracer/recorder/source.js';
import { ToolSpan } from '../../tracer/recorder/tool-span.js';
import { recordHostedTool } from './tool-call.js';

/** One connection of a `RealtimeSession`: its agents, their responses and tools, and the transcription of speech. */
export class RealtimeTrace {
  readonly #session: realtime.RealtimeSession;
  readonly #root: AgentSpan;
  #agent: AgentSpan;
  readonly #url: unknown;
  #model: string | undefined;
  #transcriber: string | undefined;
  /** By response id, and by call id. */
  readonly #responses = new Map<unknown, ModelSpan>();
  readonly #tools = new Map<unknown, ToolSpan>();

  constructor(source: Source, session: realtime.RealtimeSession, url: unknown) {
    this.#session = session;
    this.#url = url;
    this.#root = new AgentSpan(source, { name: 'Realtime session', workflow: true });
    this.#agent = new AgentSpan(this.#root, { name: session.initialAgent.name });
  }

  /** Takes an event of the Realtime API. */
  see(event: Fields): void {
    this.#root.run.touch();
    const response = fieldsOf(event.response);
    switch (event.type) {
      case 'session.created':
      case 'session.updated': {
        const { model, audio } = fieldsOf(event.session);
        this.#model = nameOf(model) ?? this.#model;
        this.#transcriber = nameOf(fieldsOf(fieldsOf(fieldsOf(audio).input).transcription).model) ?? this.#transcriber;
        break;
      }
      case 'response.created':
        this.#responses.set(response.id, this.#startResponse());
        break;
      case 'response.done':
        this.#endResponse(response);
        break;
      case 'conversation.item.input_audio_transcription.completed':
        // Another model does this, and is billed apart.
        new ModelSpan(this.#agent, this.#asked(this.#transcriber)).end(readOpenAiUsage(event.usage));
        break;
    }
  }

  startTool(name: string, call: Fields): void {
    const span = new ToolSpan(this.#agent, { name, callId: nameOf(call.callId) });
    if (span.content) span.setRequest({ input: parseArguments(call.arguments) });
    this.#tools.set(call.callId, span);
  }

  endTool({ callId }: Fields, output: string): void {
    this.#tools.get(callId)?.end({ output });
    this.#tools.delete(callId);
  }

  handOff(from: string, to: string): void {
    recordHandoff(this.#agent, { from, to }, 'route');
    this.#agent.end();
    this.#agent = new AgentSpan(this.#root, { name: to });
  }

  tripped(name: string): void {
    recordGuardrail(this.#agent, { name, triggered: true, stage: 'output' });
  }

  end(ending: Ending = {}): void {
    for (const span of [...this.#responses.values(), ...this.#tools.values()]) span.end({ status: 'cancelled' });
    this.#agent.end(ending);
    this.#root.end(ending);
  }

  #startResponse(): ModelSpan {
    const { currentModel } = this.#session.transport as { currentModel?: string };
    return new ModelSpan(this.#agent, this.#asked(this.#model ?? currentModel));
  }

  #endResponse(response: Fields): void {
    const span = this.#responses.get(response.id) ?? this.#startResponse();
    this.#responses.delete(response.id);
    const status = response.status === 'cancelled' || response.status === 'failed' ? response.status : undefined;
    span.end({ ...responses.readReply(response, span.content !== undefined), status });
    for (const item of listOf(response.output)) if (item.type === 'mcp_call') recordHostedTool(this.#agent, item);
  }

  #asked(model: string | undefined): ModelRequest {
    const { connectionState } = this.#session.transport as { connectionState?: { websocket?: { url?: string } } };
    return { model, ...sellerAt(this.#url ?? connectionState?.websocket?.url) };
  }
}
